//! `sp_MSforeachtable`, which is written in T-SQL.

use super::{Flow, Run};
use crate::session::Argument;

const PARAMETERS: &str = "@command1 nvarchar(max), @replacechar nchar(1) = N'?', \
    @command2 nvarchar(max) = NULL, @command3 nvarchar(max) = NULL, @whereand nvarchar(max) = NULL, \
    @precommand nvarchar(max) = NULL, @postcommand nvarchar(max) = NULL";

/// Callers' `@whereand` knows the table as `o`, or as `syso`.
const BODY: &str = "
DECLARE @loop nvarchar(max) = N'
    DECLARE @table nvarchar(600), @command nvarchar(max)
    DECLARE each_table CURSOR LOCAL FOR
        SELECT QUOTENAME(SCHEMA_NAME(syso.schema_id)) + N''.'' + QUOTENAME(syso.name)
        FROM sysobjects o JOIN sys.tables syso ON syso.object_id = o.id
        WHERE syso.is_ms_shipped = 0 ' + COALESCE(@whereand, N'') + N'
        ORDER BY o.id
    OPEN each_table
    FETCH each_table INTO @table
    WHILE @@FETCH_STATUS = 0 BEGIN
        SET @command = REPLACE(@first, @mark, @table) EXEC (@command)
        SET @command = REPLACE(@second, @mark, @table) EXEC (@command)
        SET @command = REPLACE(@third, @mark, @table) EXEC (@command)
        FETCH each_table INTO @table
    END'
EXEC (@precommand)
EXEC sp_executesql @loop,
    N'@mark nchar(1), @first nvarchar(max), @second nvarchar(max), @third nvarchar(max)',
    @replacechar, @command1, @command2, @command3
EXEC (@postcommand)";

pub(super) fn run(run: &mut Run<'_>, arguments: &mut [Argument]) -> Flow<i32> {
    let program = run.parse_dynamic(BODY, PARAMETERS)?;
    run.run_dynamic(&program, arguments)
}
