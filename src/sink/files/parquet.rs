//! Parquet, with Snappy compression.

use std::fs::File;
use std::io;
use std::sync::Arc;

use num_bigint::BigInt;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Field;

use crate::core::value::Value;
use crate::dialect::Written;
use crate::schema::{Column, Type};

/// The cells in a row group, which is held in memory.
const GROUP_CELLS: usize = 500_000;
/// The precision and scale of a decimal that declares none.
const FREE_DIGITS: (u32, u32) = (38, 12);

/// Arrow reads no more. Half of them hold any number that seedbed makes.
const MOST_DIGITS: u32 = 76;

pub struct Writer {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    /// For each of them, the values that are not written yet.
    pending: Vec<Vec<Value>>,
}

impl Writer {
    pub fn new(file: File, (table, columns): &Written) -> io::Result<Self> {
        let columns: Vec<_> = columns.iter().map(|id| table.columns[*id].clone()).collect();
        let fields = columns.iter().map(|column| field(column).map(Arc::new)).collect::<Result<_, _>>()?;
        let schema = Field::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, pending: vec![Vec::new(); columns.len()], columns })
    }

    pub fn add(&mut self, columns: Vec<Vec<Value>>) -> io::Result<()> {
        self.pending.iter_mut().zip(columns).for_each(|(pending, values)| pending.extend(values));
        if self.pending.iter().map(Vec::len).sum::<usize>() >= GROUP_CELLS { self.flush() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        Ok(self.file.close().map(drop)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for (column, values) in self.columns.iter().zip(&mut self.pending) {
            let Some(mut writer) = group.next_column()? else { break };
            write(&mut writer, column, &std::mem::take(values))?;
            writer.close()?;
        }

        Ok(group.close().map(drop)?)
    }
}

fn digits(ty: &Type) -> Option<(u32, u32)> {
    let Type::Decimal { digits, .. } = ty else { return None };
    let (precision, scale) = digits.map_or(FREE_DIGITS, |(precision, scale)| match scale {
        0.. => (precision.max(scale as u32), scale as u32),
        _ => (precision + scale.unsigned_abs(), 0),
    });
    Some(if precision <= MOST_DIGITS { (precision, scale) } else { (MOST_DIGITS, scale.min(MOST_DIGITS / 2)) })
}

fn field(column: &Column) -> parquet::errors::Result<Field> {
    let (precision, scale) = digits(&column.ty).map_or((-1, -1), |(precision, scale)| (precision as i32, scale as i32));
    let (physical, logical) = match column.ty {
        Type::Bool => (Physical::BOOLEAN, None),
        Type::Int { .. } => (Physical::INT64, None),
        Type::Decimal { .. } => (
            if precision <= 18 { Physical::INT64 } else { Physical::BYTE_ARRAY },
            Some(LogicalType::decimal(scale, precision)),
        ),
        Type::Float => (Physical::DOUBLE, None),
        Type::Date => (Physical::INT32, Some(LogicalType::Date)),
        Type::Time | Type::LongTime => (Physical::INT64, Some(LogicalType::time(column.is_zoned, TimeUnit::MICROS))),
        Type::Timestamp { .. } => (Physical::INT64, Some(LogicalType::timestamp(column.is_zoned, TimeUnit::MICROS))),
        Type::Bytes { .. } => (Physical::BYTE_ARRAY, None),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let builder = Field::primitive_type_builder(&column.name, physical)
        .with_repetition(Repetition::OPTIONAL)
        .with_logical_type(logical);
    builder.with_precision(precision).with_scale(scale).build()
}

fn write(writer: &mut SerializedColumnWriter, column: &Column, values: &[Value]) -> io::Result<()> {
    let ty = &column.ty;
    let unscaled = |value: &Value, (precision, scale): (u32, u32)| {
        let number = value.to_decimal()?.round_dp(scale);
        let digits = number.mantissa().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        (digits + scale - number.scale() <= precision).then_some((number.mantissa(), scale - number.scale()))
    };
    match (ty, digits(ty)) {
        (_, Some(digits @ (..=18, _))) => typed::<Int64Type>(writer, column, values, |value| {
            unscaled(value, digits).map(|(mantissa, zeros)| mantissa as i64 * 10_i64.pow(zeros))
        }),
        (_, Some(digits)) => typed::<ByteArrayType>(writer, column, values, |value| {
            let (mantissa, zeros) = unscaled(value, digits)?;
            Some((BigInt::from(mantissa) * BigInt::from(10).pow(zeros)).to_signed_bytes_be().into())
        }),
        (Type::Bool, _) => {
            typed::<BoolType>(writer, column, values, |value| Some(ty.store(value)? == Value::Bool(true)))
        }
        (Type::Int { .. }, _) => typed::<Int64Type>(writer, column, values, Value::to_int),
        (Type::Float, _) => typed::<DoubleType>(writer, column, values, Value::magnitude),
        (Type::Date, _) => typed::<Int32Type>(writer, column, values, |value| ty.grid()?.tick(value)?.try_into().ok()),
        (Type::Time | Type::LongTime | Type::Timestamp { .. }, _) => {
            typed::<Int64Type>(writer, column, values, |value| ty.store(value)?.micros())
        }
        _ => typed::<ByteArrayType>(writer, column, values, |value| {
            Some(ByteArray::from(match value {
                Value::Bytes(bytes) if matches!(ty, Type::Bytes { .. }) => bytes.clone(),
                Value::Array(_) if column.is_zoned => value.with_offset().to_json_leaf().to_string().into_bytes(),
                Value::Array(_) => value.to_json_leaf().to_string().into_bytes(),
                other if column.is_zoned => other.with_offset().to_string().into_bytes(),
                other => other.to_string().into_bytes(),
            }))
        }),
    }
}

fn typed<T: DataType>(
    writer: &mut SerializedColumnWriter,
    column: &Column,
    values: &[Value],
    convert: impl Fn(&Value) -> Option<T::T>,
) -> io::Result<()> {
    let levels: Vec<_> = values.iter().map(|value| i16::from(value.is_present())).collect();
    let present: Option<Vec<_>> = values.iter().filter(|value| value.is_present()).map(convert).collect();
    let present = present.ok_or_else(|| {
        io::Error::other(format!(
            "{} is declared {}, but holds a value that such a Parquet column cannot. Choose another format",
            column.name, column.declared
        ))
    })?;
    Ok(writer.typed::<T>().write_batch(&present, Some(&levels), None).map(drop)?)
}
