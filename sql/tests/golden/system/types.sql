-- How each type is described.
SET NOCOUNT ON
CREATE TABLE every (a bit, b tinyint, c smallint, d int, e bigint, f real, g float, h numeric(20,3), i money, j smallmoney,
    k char(3), l varchar(7), m varchar(max), n nchar(3), o nvarchar(7) COLLATE Latin1_General_BIN2, p nvarchar(max), q text,
    r ntext, s xml, t binary(3), u varbinary(7), v varbinary(max), w image, x rowversion, y date, z time(2),
    aa smalldatetime, ab datetime, ac datetime2(0), ad datetimeoffset, ae uniqueidentifier)
DECLARE @odbc TABLE (a sysname, b sysname, c sysname, name sysname, data_type int, type_name sysname, size int, length int,
    scale int, radix int, nullable int, l varchar(9), m varchar(9), n int, o int, p int, q int, r varchar(3), s int)
INSERT @odbc EXEC sp_columns 'every', @ODBCVer = 3
SELECT i.DATA_TYPE AS type, system_type_id AS id, max_length AS bytes, c.precision, c.scale,
    CHARACTER_MAXIMUM_LENGTH AS characters, CHARACTER_OCTET_LENGTH AS octets, NUMERIC_PRECISION AS digits,
    NUMERIC_PRECISION_RADIX AS radix, DATETIME_PRECISION AS fraction, c.collation_name, o.data_type AS odbc, size, length
FROM sys.columns c JOIN INFORMATION_SCHEMA.COLUMNS i ON i.COLUMN_NAME = c.name JOIN @odbc o ON o.name = c.name
ORDER BY column_id
EXEC sp_datatype_info_100 @ODBCVer = 3
EXEC sp_datatype_info 9
