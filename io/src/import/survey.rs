//! Looking at a file to plan its import.

use std::ops::ControlFlow;

use rowtide::types::{Kind, Type, ValueError};

use super::error::{ImportError, Result};
use super::infer::{Conventions, Converter, Origin, Profile, widen};
use super::options::{DecimalMark, Mode};
use super::plan::{Plan, Planned, Target};
use super::source::{Columnar, Source, Text};
use super::summary::{Note, Progress};

/// Enough for thousands of rows, and quick beside the load of a file that is longer.
const SAMPLE_BYTES: u64 = 1 << 20;
const ROWS_PER_REPORT: u64 = 1 << 14;

/// How much of a file is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Sample,
    Whole,
}

impl Extent {
    /// A sample, where that is less than the whole and the file does not declare its types.
    pub(super) fn first_for(source: &Source) -> Self {
        if matches!(source, Source::Text(text) if text.length_bytes() > SAMPLE_BYTES) {
            Self::Sample
        } else {
            Self::Whole
        }
    }
}

pub(super) fn plan(
    source: &mut Source,
    target: &Target<'_>,
    extent: Extent,
    progress: &mut dyn FnMut(Progress),
) -> Result<Plan> {
    match source {
        Source::Text(text) => plan_text(text, target, extent, progress),
        Source::Columnar(file) => plan_columnar(file, target),
        Source::Blank if target.options.dialect.no_header || target.options.mode == Mode::Sync => {
            plan_nothing(target)
        }
        Source::Blank => Err(ImportError::Empty),
    }
}

/// A file that names no columns has no rows for a table that exists, and cannot define one. A sync has its own guard.
fn plan_nothing(target: &Target<'_>) -> Result<Plan> {
    target.table.as_ref().map(|_| Plan::default()).ok_or(ImportError::Empty)
}

fn plan_text(
    text: &mut Text,
    target: &Target<'_>,
    extent: Extent,
    progress: &mut dyn FnMut(Progress),
) -> Result<Plan> {
    let dialect = &target.options.dialect;
    let name_at = |names: &[String], position: usize| {
        target.name_for(&names[position], position, names.len())
    };
    let profile_at = |names: &[String], position| {
        target.origin(&name_at(names, position)).map(|origin| Profile::new(origin, dialect))
    };
    let mut profiles: Vec<_> =
        (0..text.names().len()).map(|position| profile_at(text.names(), position)).collect();
    let (length, mut rows) = (text.length_bytes() as f64, 0u64);
    text.scan(&mut |record| {
        profiles.extend(
            (profiles.len()..record.names.len()).map(|position| profile_at(record.names, position)),
        );
        for (profile, field) in profiles.iter_mut().zip(record.fields()) {
            profile.iter_mut().for_each(|profile| profile.add(field, record.line));
        }
        rows += 1;
        if extent == Extent::Whole && rows.is_multiple_of(ROWS_PER_REPORT) {
            progress(Progress::Surveying(record.position as f64 / length));
        }
        let enough = extent == Extent::Sample && record.position > SAMPLE_BYTES;
        Ok(if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })
    .map(drop)?;
    if profiles.is_empty() {
        return plan_nothing(target);
    }

    let mut plan = Plan { width: profiles.len(), ..Plan::default() };
    let mut columns = Vec::new();
    for (position, profile) in profiles.iter().enumerate() {
        let name = name_at(text.names(), position);
        let is_nameless = text.names()[position].is_empty()
            && !dialect.no_header
            && target.column(&name).is_none();
        if is_nameless && profile.as_ref().is_some_and(Profile::is_empty) {
            plan.blank_columns.push(position);
        } else {
            columns.push((position, name, profile.as_ref()));
        }
    }
    target.check_names(&columns.iter().map(|(_, name, _)| name.clone()).collect::<Vec<_>>())?;

    let read: Vec<_> = columns
        .iter()
        .filter_map(|(position, name, profile)| Some((*position, name.as_str(), (*profile)?)))
        .collect();
    let doubts_points = text.has_semicolons()
        || target.memory.as_ref().is_some_and(|memory| memory.saw_decimal_comma);
    let mut conventions = Conventions::given(dialect, doubts_points)
        .learn(read.iter().map(|&(_, name, profile)| (name, profile)))?;
    if extent == Extent::Whole {
        conventions = conventions.closed();
    }
    plan.has_decimal_comma = conventions.mark == Some(DecimalMark::Comma);
    plan.notes.extend(
        Some(text.title_lines())
            .filter(|&lines| lines > 0)
            .map(|lines| Note::SkippedTitle { lines }),
    );
    let untyped = read.iter().filter(|(.., profile)| profile.is_untyped());
    let columns: Vec<_> = untyped.map(|&(_, name, _)| name.to_owned()).collect();
    plan.notes.extend((!columns.is_empty()).then_some(Note::NoValues { columns }));
    for (source, name, profile) in read {
        let converter = profile.converter(conventions);
        if let Some(example) = profile.spoiler().filter(|_| converter.ty.kind() == Kind::Text) {
            plan.notes.push(Note::KeptAsText {
                column: name.to_owned(),
                line: example.line,
                text: example.text.clone(),
            });
        }
        plan.columns.push(Planned { name: name.to_owned(), source, converter });
    }
    Ok(plan)
}

fn plan_columnar(file: &Columnar, target: &Target<'_>) -> Result<Plan> {
    let fields = file.schema.fields();
    let names: Vec<_> = (0..)
        .zip(fields)
        .map(|(position, field)| target.name_for(field.name(), position, fields.len()))
        .collect();
    if names.is_empty() {
        return plan_nothing(target);
    }
    target.check_names(&names)?;
    let mut plan = Plan { width: names.len(), ..Plan::default() };
    for (source, (name, field)) in names.into_iter().zip(fields).enumerate() {
        let Some(origin) = target.origin(&name) else { continue };
        let Some(own) = Type::from_arrow(field) else {
            let source =
                ValueError::UnsupportedArrow { name: field.data_type().to_string().into() };
            return Err(ImportError::UnsupportedColumn { column: name, source });
        };
        // A captured key cannot be widened later, so it starts wide and then stays as it is.
        let ty = match origin {
            Origin::New if own == Type::RowVersion => Type::Binary(8),
            Origin::New if own.kind() == Kind::Int && target.is_key(&name) => Type::BigInt,
            Origin::New => own,
            Origin::Inferred(ty) if !target.is_key(&name) && !field.data_type().is_null() => {
                widen(ty, own)
            }
            Origin::Inferred(ty) | Origin::Declared(ty) => ty,
        };
        let converter =
            Converter::new(ty, origin, Conventions::given(&target.options.dialect, false));
        plan.columns.push(Planned { name, source, converter });
    }
    Ok(plan)
}
