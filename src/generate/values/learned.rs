//! Drawing a learned column: its rule if it has one, else a level from its tree, within its bounds.

use super::{Cell, shapes};
use crate::core::random::{Stream, fingerprint};
use crate::core::value::{Record, Value};
use crate::generate::layout::narrowed;
use crate::generate::parent_columns;
use crate::items::Maker;
use crate::model::{ANYWHERE, ColumnModel, Content, Level, Rule, Span, TermId, Unit, evaluate, position};
use crate::plan::{ColumnPath, Field};
use crate::solve::Fold;

impl Cell<'_> {
    fn read(&self, term: TermId, row: &dyn Record) -> Value {
        self.plan.terms[term].as_ref().map_or(Value::Unset, |path| parent_columns::read(path, row, self.parents))
    }

    /// None where the model has nothing that suits the row.
    pub(super) fn learned(
        &self,
        row: &dyn Record,
        quantile: f64,
        may_be_null: bool,
        stream: &mut Stream,
    ) -> Option<Value> {
        let (model, content) = (self.planned.learned.as_ref()?, self.planned.content()?);
        let may_be_null = may_be_null && self.planned.domain.allows_null;
        let may_be_null = match model.presence.as_ref().and_then(|own| own.demands(&self.read(own.term, row))) {
            Some(false) if may_be_null => return Some(Value::Null),
            Some(true) => false,
            _ => may_be_null,
        };
        let is_usable = |value: &Value| value.is_present() || (value.is_null() && may_be_null);
        let drawn = |maker: &mut Maker, quantile| self.by_tree(model, content, row, quantile, may_be_null, maker);
        let mut maker = self.maker(row, stream);
        let ruled = match &model.rule {
            // The row decides, so that all the parts of an address are copied or none is.
            Some(Rule::Copies { term, share }) => {
                maker.row.named("copy").stream().chance(*share).then(|| self.read(*term, row))
            }
            Some(Rule::Equals(formula)) => {
                let computed = evaluate(formula, &|term| position(&self.read(term, row)));
                let is_left_null = self.planned.nulls > 0.0 && drawn(&mut maker, quantile) == Some(Value::Null);
                content
                    .scale
                    .zip(computed)
                    .map(|(scale, point)| if is_left_null { Value::Null } else { scale.value(point) })
            }
            Some(Rule::Totals { childless, .. }) => {
                self.total(row, if childless.is_null() && !may_be_null { &Value::Int(0) } else { childless })
            }
            Some(Rule::Documents { term, cases }) => {
                let (given, address) = (self.read(*term, row), self.address.at(self.column as u64));
                let case = cases.iter().find(|(value, _)| value.is_same(&given));
                let null =
                    (self.planned.nulls > 0.0).then(|| drawn(&mut maker, quantile)).flatten().filter(Value::is_null);
                null.or_else(|| case.map(|(_, parts)| Value::json(shapes::document(parts, address, &mut maker))))
            }
            Some(Rule::Names { terms, spread }) => {
                let given = fingerprint(terms.iter().map(|term| self.read(*term, row)));
                let address =
                    self.address.at(self.column as u64).at(given).at(maker.stream.below(*spread as usize) as u64);
                let named = &mut Maker { stream: &mut address.stream(), row: address, serial: None, ..maker };
                let named = shapes::rest(content, self.planned.item, address, named);
                drawn(&mut maker, quantile).filter(Value::is_null).or(named)
            }
            Some(Rule::Follows { terms, pairs }) => {
                let given: Vec<_> = terms.iter().map(|term| self.read(*term, row)).collect();
                let paired = pairs.iter().find(|(first, _)| first.is_same(&given[0])).map(|(_, value)| value.get());
                let address = self.address.named("follows").at(fingerprint(&given));
                let stream = &mut address.at(self.column as u64).stream();
                let quantile = stream.unit();
                let is_decided = given.iter().all(Value::is_present);
                paired.or_else(|| {
                    is_decided.then(|| drawn(&mut Maker { stream, row: address, serial: None, ..maker }, quantile))?
                })
            }
            _ => None,
        };
        ruled.filter(is_usable).or_else(|| drawn(&mut maker, quantile))
    }

    /// None until the children have been added up.
    fn total(&self, row: &dyn Record, childless: &Value) -> Option<Value> {
        let aggregate = self.planned.total.as_ref()?;
        let Some(sum) = self.totals?.get(&row.fingerprint(&aggregate.key.parent_columns)) else {
            return Some(childless.clone());
        };
        let total = aggregate.fold.result(sum);
        if aggregate.fold == Fold::Last {
            Some(total)
        } else {
            Some(self.planned.content()?.scale?.value(position(&total)?))
        }
    }

    /// What the column's bounds leave open. Where two cannot both hold, the firmer one does.
    fn span(&self, model: &ColumnModel, content: &Content, row: &dyn Record) -> Span {
        let Some(scale) = content.scale.filter(|_| model.offset.is_some() || !model.bounds.is_empty()) else {
            return ANYWHERE;
        };
        let point = |term| position(&self.read(term, row));
        let own = content.span();
        let sign = own.filter(|(low, _)| scale.unit == Unit::Number && *low > -scale.step).map(|_| (0.0, f64::MAX));
        let spans = |is_order: bool| {
            let bounds =
                model.bounds.iter().filter(move |bound| (bound.least.is_none() || bound.most.is_none()) == is_order);
            bounds.filter_map(|bound| bound.span(&point))
        };
        let (low, high) = narrowed(&scale, ANYWHERE, sign.into_iter().chain(spans(true)));
        // Where the orders leave no time in the past, the soonest one is taken.
        let ordered = (low, self.planned.ceiling.map_or(high, |ceiling| high.min(ceiling.max(low + scale.step))));
        let has_moved_on = self.program.advance.is_some() && scale.unit.is_dated();
        // The largest families are kept in sum, where the column's own extremes are left out.
        let is_size =
            |term: &TermId| matches!(self.plan.terms[*term], Some(ColumnPath { field: Field::Children(_), .. }));
        let is_confined =
            model.offset.as_ref().is_some_and(|offset| !has_moved_on && !offset.from.columns().iter().any(is_size));
        narrowed(&scale, ordered, spans(false).chain(own.filter(|_| is_confined)))
    }

    /// Another value that the source could hold, further from the row's own the bolder it is. None for made-up values.
    pub fn neighbour(&self, row: &dyn Record, boldness: u32, stream: &mut Stream) -> Option<Value> {
        let (model, content) = (self.planned.learned.as_ref()?, self.planned.content()?);
        let value = match content.scale.zip(content.span()).zip(position(&row.cell(self.column))) {
            Some(((scale, own), point)) => {
                let (allowed, reach) = (self.span(model, content, row), scale.step * 1.3_f64.powi(boldness as i32));
                let (first, last) =
                    scale.steps(allowed.0.max(own.0).max(point - reach), allowed.1.min(own.1).min(point + reach))?;
                scale.value(scale.point(stream.between(first, last)))
            }
            None if content.share(|level| *level == Level::Other) > 0.5 => return None,
            None => content.levels.get(content.odds.at(stream.unit()) as usize)?.value()?.clone(),
        };
        self.ty.store(&value).filter(Value::is_present).map(|value| self.confined(value, stream))
    }

    fn by_tree(
        &self,
        model: &ColumnModel,
        content: &Content,
        row: &dyn Record,
        quantile: f64,
        may_be_null: bool,
        maker: &mut Maker,
    ) -> Option<Value> {
        let point = |term| position(&self.read(term, row));
        let span = self.span(model, content, row);
        let wider =
            if let Some(Rule::Within { term, .. }) = &model.rule { self.read(*term, row) } else { Value::Unset };
        let suits = |level: &Level| match (level.value(), &model.rule) {
            (Some(Value::Null), _) if !may_be_null => false,
            (Some(value), Some(Rule::OnePerParent { value: single, .. })) => !value.is_same(single),
            (Some(value), Some(Rule::Within { pairs, .. })) => {
                let mut homes = pairs.iter().filter(|(place, _)| place.is_same(value)).peekable();
                homes.peek().is_none() || homes.any(|(_, home)| home.is_same(&wider))
            }
            _ => true,
        };
        let mut leaf = self
            .tree
            .or(model.tree.as_ref())
            .map(|tree| tree.leaf(|term| self.program.as_in_source(self.read(term, row)), maker.stream));

        if let (Some(offset), Some(scale)) = (&model.offset, content.scale) {
            let (gaps, base) =
                (&offset.gaps, evaluate(&offset.from, &point).filter(|base| !offset.is_ratio || *base > 0.0));
            let gap = |point: f64, base: f64| {
                if offset.is_ratio { (point / base).clamp(f64::MIN, f64::MAX) } else { point - base }
            };
            let within = base.map_or(ANYWHERE, |base| (gap(span.0, base), gap(span.1, base)));
            let level = shapes::level(gaps, leaf.take(), quantile, within, &suits, maker.stream);
            match (level, base) {
                (Some(Level::Null), _) => return Some(Value::Null),
                (Some(level), Some(base)) => {
                    let rhythm = |gap: f64| content.rhythm.as_ref().map_or(1.0, |rhythm| rhythm.likelihood(base + gap));
                    let gap = shapes::point(gaps, level, within, &rhythm, maker.stream);
                    if let Some(gap) = gap {
                        let point = scale.nearest(if offset.is_ratio { base * gap } else { base + gap }, span);
                        let is_loose = scale.unit.is_moment() && matches!(level, Level::Between(..));
                        let leeway = (span.0.max(point - gap.abs() / 2.0), span.1.min(point + gap.abs() / 2.0));
                        return Some(scale.value(if is_loose {
                            shapes::at_usual_hour(content, point, leeway, maker.stream)
                        } else {
                            point
                        }));
                    }
                }
                _ => {}
            }
        }
        let suits = |level: &Level| suits(level) && (model.offset.is_none() || *level != Level::Null);
        match shapes::level(content, leaf, quantile, span, &suits, maker.stream) {
            Some(level) => {
                let value =
                    shapes::value(content, level, span, self.planned.item, self.address.at(self.column as u64), maker)?;
                Some(if *level == Level::Other { moved_into(span, content, value, maker.stream) } else { value })
            }
            None => content.scale.zip(content.span()).map(|(scale, (low, _))| scale.value(scale.nearest(low, span))),
        }
    }
}

/// A number or a time that had to be made up still keeps the column's bounds, a little inside the one that it broke.
fn moved_into(span: Span, content: &Content, value: Value, stream: &mut Stream) -> Value {
    let (Some(scale), Some(point)) = (content.scale, position(&value)) else { return value };
    let edge = point.clamp(span.0, span.1);
    let usual = if scale.unit.is_moment() { 3.0 * 86_400.0 } else { (edge.abs() / 10.0).max(scale.step) };
    if edge == point {
        return value;
    }
    scale.value(scale.nearest(edge + stream.log_normal(usual, 1.0).copysign(edge - point), span))
}
