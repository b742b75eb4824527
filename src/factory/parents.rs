//! Giving a row its parents: those that were named, those that other rows share, rows of lookups, or new ones.

use super::builder::{GraphBuilder, Latitude, Member, Owner, SharedParents};
use super::generation::Generation;
use super::graph::NodeId;
use super::spec::RowSpec;
use crate::core::error::{Error, Kind, Result};
use crate::core::value::Value;
use crate::plan::{Need, RowRequest};
use crate::schema::{Check, ColumnId, Expr, ForeignKey, TableId};

/// A table whose new rows are refused so often may have room for no more, so its old ones serve.
const FULL: u64 = 6;
/// Optional parents may want optional parents in turn, without end.
const DEEPEST_OPTIONAL: usize = 8;

impl GraphBuilder<'_, '_> {
    fn links(&self, node: NodeId) -> Vec<crate::schema::ForeignKeyId> {
        self.factory.program.tables[self.graph[node].table].links.iter().map(|link| link.key.id).collect()
    }

    /// What the row's cells have settled of a parent's columns.
    fn settled_key(&self, node: NodeId, key: &ForeignKey) -> Vec<(ColumnId, Value)> {
        let (row, parent) = (&self.graph[node].row, &self.schema.tables[key.parent]);
        let pairs = key.columns.iter().zip(&key.parent_columns).filter(|(own, _)| !row[**own].is_unset());
        let as_theirs = |value: &Value, id: ColumnId| {
            parent.columns[id]
                .ty
                .store(value)
                .filter(|_| !parent.storage.is_loosely_typed)
                .unwrap_or_else(|| value.clone())
        };
        pairs.map(|(own, theirs)| (*theirs, as_theirs(&row[*own], *theirs))).collect()
    }

    /// Whether the key has no parent yet, and could have one.
    fn is_open(&self, node: NodeId, key: &ForeignKey) -> bool {
        let node = &self.graph[node];
        node.parent(key.id).is_none()
            && !key.columns.iter().any(|id| node.row[*id].is_null())
            && (key.tag.iter().all(|(tag, _)| node.row[*tag].is_unset()) || key.applies_to(&node.row))
    }

    fn attach(&mut self, node: NodeId, key: &ForeignKey, parent: NodeId) {
        self.graph.attach(node, key, parent);
        if let Some((tag, label)) = &key.tag {
            let label = Value::text(&**label);
            self.graph[node].row[*tag] =
                self.schema.tables[key.id.table].columns[*tag].ty.store(&label).unwrap_or(label);
        }
    }

    pub(super) fn attach_named_parents(&mut self, member: &mut Member, owner: Owner) -> Result<()> {
        let (schema, node) = (self.schema.clone(), member.node);
        let is_given = |id: &ColumnId| member.spec.cells.iter().any(|(given, _)| given == id);
        let names = |key: &ForeignKey| {
            let table = &schema.tables[key.id.table];
            format!("{}.{}", table.name, table.column_names(&key.columns).join(", "))
        };
        if let Some((key, parent)) = owner.map(|(key, parent)| (schema.key(key), parent)) {
            let is_mapped = member.spec.parents.iter().any(|(mapped, _)| *mapped == key.id);
            if is_mapped || !self.graph[parent].has(&self.settled_key(node, key)) {
                return Err(Error::usage(format!("{} is set by the row that it is listed under", names(key))));
            }
            self.attach(node, key, parent);
        }
        for key in self.links(node).into_iter().map(|key| schema.key(key)) {
            let is_mapped = member.spec.parents.iter().any(|(mapped, _)| *mapped == key.id);
            if is_mapped || !self.is_open(node, key) || !key.columns.iter().any(is_given) {
                continue;
            }
            // A part of the key names a parent only if it is that parent's own surrogate key.
            let cells = self.settled_key(node, key);
            let is_whole = key.columns.iter().all(is_given);
            let is_surrogate = |id: ColumnId| self.factory.facts[key.parent].counters.iter().any(|(own, _)| *own == id);
            let is_named = cells.iter().any(|(id, _)| is_surrogate(*id) || schema.tables[key.parent].is_unique(&[*id]));
            if !is_whole && !is_named {
                continue;
            }
            match self.find(key.parent, &cells)? {
                Some(parent) => {
                    self.attach(node, key, parent);
                    member.shared.insert(key.parent, parent);
                }
                None if self.session.is_none() && !is_whole => {}
                None if self.session.is_none() || (key.is_inferred && key.tag.is_none()) => {
                    let parent = self.assume(key.parent, &cells);
                    self.attach(node, key, parent);
                }
                None if key.is_inferred => {}
                None => {
                    let shown = cells.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(", ");
                    let parent = &schema.tables[key.parent].name;
                    return Err(Error::usage(format!("{}: no row of {parent} has the key {shown:.60}", names(key))));
                }
            }
        }
        let mut mapped: Vec<_> = member.spec.parents.iter().map(|(key, spec)| (schema.key(*key), spec)).collect();
        mapped.sort_by_key(|(key, _)| self.factory.facts[key.parent].phase);
        for (key, spec) in mapped {
            let parent = self.new_parent(node, key, spec.clone(), &mut member.shared)?;
            self.attach(node, key, parent);
        }
        Ok(())
    }

    /// Returns the optional parents that the solver may choose from.
    pub(super) fn attach_other_parents(&mut self, member: &mut Member, latitude: Latitude) -> Result<Vec<NodeId>> {
        let (schema, node, id) = (self.schema.clone(), member.node, self.graph[member.node].table);
        self.draw_stated_keys(node, latitude)?;
        let mut optional = Vec::new();
        for (place, key) in self.links(node).into_iter().map(|key| schema.key(key)).enumerate() {
            let (plan, is_whole) =
                (&self.factory.program.tables[id], self.settled_key(node, key).len() == key.columns.len());
            let is_required = plan.links[place].nulls == 0.0
                && (key.parent != id || key.columns.iter().all(|own| !plan.columns[*own].domain.allows_null));
            let is_asked = key.tag.iter().any(|(tag, _)| self.graph[node].row[*tag].is_present());
            if !self.is_open(node, key) {
                continue;
            } else if !is_required && !is_whole && !is_asked {
                optional.push(key);
                continue;
            }
            match self.parent_for(node, key, latitude, &mut member.shared) {
                Ok(parent) => self.attach(node, key, parent),
                Err(error) if error.kind == Kind::Table && key.is_inferred => {}
                Err(error) => return Err(error),
            }
        }
        let (mut candidates, mut free) = (Vec::new(), Vec::new());
        for key in optional.iter().copied().filter(|_| latitude >= Latitude::OptionalParents) {
            let plan = &self.factory.program.tables[id];
            let is_read = |own: ColumnId| {
                let borrowed = plan.borrowed.iter().any(|(_, path)| path.hops[0].columns.contains(&own));
                borrowed || plan.checks.iter().chain(&plan.guides).any(|group| group.columns.contains(&own))
            };
            let is_in_key = |own: ColumnId| plan.keys.iter().any(|key| key.columns().contains(&own));
            let is_refused = self.refusals_of(id) > 0 && (plan.needs_oracle() || key.written().any(is_in_key));
            if self.is_open(node, key)
                && self.unfinished.len() < DEEPEST_OPTIONAL
                && (is_refused || key.written().any(is_read))
            {
                match self.parent_for(node, key, latitude, &mut member.shared) {
                    Err(error) if error.kind == Kind::Table => continue,
                    parent => candidates.push(parent?),
                }
                free.extend(key.written());
            }
        }
        for column in optional.iter().flat_map(|key| key.written()).filter(|own| !free.contains(own)) {
            if self.graph[node].row[column].is_unset()
                && self.factory.program.tables[id].columns[column].domain.allows_null
            {
                self.graph[node].row[column] = Value::Null;
            }
        }
        self.read_borrowed(node).map(|()| candidates)
    }

    /// A foreign key that a profile or a CHECK gives values gets one first, and then the parent that has it.
    fn draw_stated_keys(&mut self, node: NodeId, latitude: Latitude) -> Result<()> {
        let (id, stream) = (self.graph[node].table, &mut self.factory.next_address().stream());
        let (plan, row) = (&self.factory.program.tables[id], &mut self.graph[node].row);
        let mut stated = Vec::new();
        // A type column that is itself a key, as to a table of content types, must name one of the parents' kinds.
        let tags: Vec<_> =
            plan.links.iter().filter(|link| link.nulls == 0.0).filter_map(|link| link.key.tag.as_ref()).collect();
        if let Some((tag, label)) = (!tags.is_empty())
            .then(|| stream.pick(&tags))
            .filter(|(tag, _)| plan.table.is_linked(*tag) && row[*tag].is_unset())
        {
            row[*tag] = plan.table.columns[*tag].ty.store(&Value::text(&**label)).unwrap_or_default();
        }
        for column in
            plan.links.iter().filter(|link| link.nulls == 0.0).flat_map(|link| link.key.columns.iter().copied())
        {
            let planned = &plan.columns[column];
            match planned.domain.listed.as_deref().filter(|listed| !listed.is_empty()) {
                _ if !row[column].is_unset() => {}
                _ if planned.recipe.is_some() => stated.push(column),
                Some(listed) if latitude > Latitude::Plain || listed.len() == 1 => {
                    row[column] = stream.pick(listed).clone()
                }
                _ => {}
            }
        }
        self.draw_early(node, &stated)
    }

    /// Fills some columns before the row has its parents.
    fn draw_early(&mut self, node: NodeId, columns: &[ColumnId]) -> Result<()> {
        let (id, cells) = (self.graph[node].table, self.graph[node].row.clone());
        if columns.iter().any(|own| cells[*own].is_unset()) {
            let need = Need::Required(self.schema.list([id]).into());
            let rows =
                self.generate(id, vec![RowRequest { cells, need, ..RowRequest::default() }], &[], Generation::Keys)?;
            columns.iter().for_each(|own| self.graph[node].row[*own] = rows[0][*own].clone());
        }
        Ok(())
    }

    fn may_share(&self, table: TableId, latitude: Latitude) -> bool {
        let is_tenant = self.factory.tenants.contains(&table);
        match latitude {
            Latitude::OwnTenant => is_tenant && self.factory.program.tenant.is_some(),
            Latitude::OwnParents => is_tenant,
            _ => true,
        }
    }

    fn parent_for(
        &mut self,
        node: NodeId,
        key: &ForeignKey,
        latitude: Latitude,
        shared: &mut SharedParents,
    ) -> Result<NodeId> {
        let cells = self.settled_key(node, key);
        let may_share = self.may_share(key.parent, latitude);
        // A sender is not its own receiver.
        let is_taken = |builder: &Self, parent: NodeId| {
            let mut others = builder.graph[node].parents.iter().filter(|(_, own)| *own == parent);
            others.any(|(other, _)| builder.schema.key(*other).columns.iter().all(|own| !key.columns.contains(own)))
        };
        let found = match cells.len() == key.columns.len() {
            true => self.find(key.parent, &cells)?,
            false if may_share => self.shared_parent(key.parent, shared)?,
            false => None,
        };
        let suits = |builder: &Self, parent: &NodeId| {
            cells.len() == key.columns.len() || builder.graph[*parent].has(&cells) && !is_taken(builder, *parent)
        };
        if let Some(parent) = found.filter(|parent| suits(self, parent)) {
            shared.entry(key.parent).or_insert(parent);
            return Ok(parent);
        }
        if self.factory.facts[key.parent].is_lookup || self.refusals_of(key.parent) >= FULL {
            let mut rows = self.lookup_rows(key, &cells)?;
            rows.retain(|parent| suits(self, parent));
            let stream = &mut self.factory.next_address().stream();
            let can_add = !self.schema.tables[key.parent].is_foreign && self.refusals_of(key.parent) == 0;
            if !rows.is_empty() && (may_share || !can_add || stream.chance(0.7)) {
                let parent = *stream.pick(&rows);
                shared.entry(key.parent).or_insert(parent);
                return Ok(parent);
            }
        }
        if let Some(parent) = self.end_of_cycle(key, &cells) {
            // The rows of a cycle are inserted together, so none can wait to be told another's key.
            let cycle: Vec<_> = self.unfinished.iter().copied().skip_while(|own| *own != parent).collect();
            cycle.into_iter().try_for_each(|own| self.reserve_keys(own))?;
            self.draw_early(parent, &key.parent_columns)?;
            let parent_node = &mut self.graph[parent];
            key.parent_columns.iter().for_each(|own| parent_node.settled[*own] = parent_node.row[*own].clone());
            return Ok(parent);
        }
        let mut own = shared.clone();
        own.retain(|table, _| self.may_share(*table, latitude));
        let parent = self.new_parent(node, key, RowSpec::default(), &mut own)?;
        own.into_iter().for_each(|(table, node)| _ = shared.entry(table).or_insert(node));
        Ok(parent)
    }

    /// The row that is waiting for this parent itself, where a new one would need another without end.
    fn end_of_cycle(&self, key: &ForeignKey, cells: &[(ColumnId, Value)]) -> Option<NodeId> {
        let waiting: Vec<_> =
            self.unfinished.iter().copied().filter(|own| self.graph[*own].table == key.parent).collect();
        let (facts, table) = (&self.factory.facts, &self.schema.tables[key.id.table]);
        let is_endless =
            table.is_not_null(key) && facts[key.parent].phase == facts[key.id.table].phase || waiting.len() > 1;
        let agrees = |own: &NodeId| {
            cells
                .iter()
                .all(|(id, value)| self.graph[*own].row[*id].is_unset() || self.graph[*own].row[*id].equals(value))
        };
        waiting.into_iter().rev().filter(|_| is_endless).find(agrees)
    }

    fn new_parent(
        &mut self,
        node: NodeId,
        key: &ForeignKey,
        spec: RowSpec,
        shared: &mut SharedParents,
    ) -> Result<NodeId> {
        if self.unfinished.len() > 200 {
            return Err(Error::table(format!(
                "each row of {} needs another before it",
                self.schema.list([key.parent])
            )));
        }
        let spec = RowSpec { inherited: self.settled_key(node, key), checks: self.demands_on_parent(key), ..spec };
        self.row(key.parent, &spec, shared)
    }

    /// The table's rules and its triggers' conditions that read nothing but this parent, over the parent's row.
    fn demands_on_parent(&self, key: &ForeignKey) -> Vec<Check> {
        let plan = &self.factory.program.tables[key.id.table];
        let theirs = |column: ColumnId| {
            let borrowed = plan.profile.borrowed.iter().find(|own| own.column == column && own.path == [key.id]);
            borrowed.map(|own| own.theirs)
        };
        let checks = plan.table.checks.iter().chain(&plan.profile.guides).filter(|_| !plan.profile.borrowed.is_empty());
        let moved = |check: &Check| {
            let replace = |part: &Expr| if let Expr::Column(id) = part { theirs(*id).map(Expr::Column) } else { None };
            Check { expr: check.expr.replaced(&replace), ..check.clone() }
        };
        checks.filter(|check| check.expr.columns().iter().all(|id| theirs(*id).is_some())).map(moved).collect()
    }

    /// Notes the optional parents that the solver chose among `known` and their ancestors.
    pub(super) fn note_chosen_parents(&mut self, node: NodeId, known: &[NodeId]) {
        let schema = self.schema.clone();
        for key in self.links(node).into_iter().map(|key| schema.key(key)) {
            let cells = self.settled_key(node, key);
            if self.is_open(node, key) && cells.len() == key.columns.len() {
                let mut candidates = self.graph.with_ancestors(known).into_iter().chain([node]);
                let parent =
                    candidates.find(|own| self.graph[*own].table == key.parent && self.graph[*own].has(&cells));
                parent.into_iter().for_each(|parent| self.attach(node, key, parent));
            }
        }
    }

    /// The tenant of a row that is named by its key anywhere in the request, so that the new rows are of it too.
    pub(super) fn named_tenant(&mut self, table: TableId, spec: &RowSpec) -> Result<SharedParents> {
        let (schema, tenants) = (self.schema.clone(), self.factory.tenants.clone());
        let keys = schema.tables[table].foreign_keys.iter().filter(|key| key.tag.is_none());
        for (key, tenants) in keys.flat_map(|key| tenants.iter().map(move |own| (key, *own))) {
            let given = spec.cells.iter().find(|(id, value)| key.columns.last() == Some(id) && value.is_present());
            let cells = given.map(|(_, value)| (key.parent_columns[key.columns.len() - 1], value.clone()));
            if let Some(cells) = cells.filter(|_| self.session.is_some())
                && let Some(parent) = self.find(key.parent, &[cells])?
                && let Some(tenant) = self.ancestor(parent, tenants)?
            {
                return Ok([(tenants, tenant)].into());
            }
        }
        let parents = spec.parents.iter().map(|(key, spec)| (schema.key(*key).parent, spec));
        let children = spec.children.iter().flat_map(|own| own.rows.iter().map(|spec| (own.key.table, spec)));
        let mut found = parents.chain(children).map(|(table, spec)| self.named_tenant(table, spec));
        found.find(|own| !own.as_ref().is_ok_and(SharedParents::is_empty)).unwrap_or_else(|| Ok(SharedParents::new()))
    }
}
