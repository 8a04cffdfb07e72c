//! The views that every database has, by subject.

pub(super) mod columns;
mod constraints;
mod information_schema;
mod legacy;
mod objects;
pub(super) mod principals;
pub(super) mod server;

use super::View;

/// Declares a view with a row for each of some objects: the columns of `sys.objects`, then its own.
macro_rules! object_rowset {
    (|$q:ident| $o:ident in $objects:expr $(, $item:pat in $source:expr)* => $($own:tt)*) => {
        $crate::system::rowset!(|$q| $o in $objects $(, $item in $source)* =>
            name: SYSNAME = &$o.name.table,
            object_id: Int = $o.id,
            principal_id: Int = $crate::system::views::principals::own_owner($q, &$o)?,
            schema_id: Int = $o.schema_id,
            parent_object_id: Int = $o.parent_id(),
            type: Char(2) = $o.kind.code,
            type_desc: NVarChar(60) = $o.kind.description,
            create_date: DateTime = $o.created,
            modify_date: DateTime = $o.modified,
            is_ms_shipped: Bit = $o.is_shipped(),
            is_published: Bit = false,
            is_schema_published: Bit = false,
            $($own)*
        )
    };
}

use object_rowset;

pub(super) fn all() -> impl Iterator<Item = &'static View> {
    let groups = [
        objects::VIEWS,
        columns::VIEWS,
        constraints::VIEWS,
        principals::VIEWS,
        server::VIEWS,
        super::settings::VIEWS,
        legacy::VIEWS,
        information_schema::VIEWS,
        crate::cdc::VIEWS,
    ];
    groups.into_iter().flatten()
}
