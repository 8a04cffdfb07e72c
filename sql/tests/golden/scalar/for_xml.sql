SET NOCOUNT ON
CREATE TABLE tags (item int, place int, tag varchar(20), PRIMARY KEY (item, place))
INSERT tags VALUES (1, 1, 'red'), (1, 2, 'R&D'), (1, 3, NULL), (2, 1, '<b>'), (2, 2, '<b>')
-- Joining text, as scripts from before STRING_AGG do. Without TYPE, markup stays escaped.
SELECT i.item,
    STUFF((SELECT ', ' + tag FROM tags WHERE item = i.item ORDER BY place DESC FOR XML PATH('')), 1, 2, '') AS escaped,
    STUFF((SELECT DISTINCT ', ' + tag FROM tags WHERE item = i.item ORDER BY 1 FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 2, '') AS plain
FROM (VALUES (1), (2), (3)) AS i (item) ORDER BY i.item
SELECT i.item, x.list.value('(./text())[1]', 'varchar(30)') AS list FROM (VALUES (2), (3)) AS i (item)
CROSS APPLY (SELECT TOP 1 tag AS [text()], ' ', place + 0 FROM tags WHERE item = i.item ORDER BY place FOR XML PATH(''), TYPE) AS x (list)
DECLARE @list nvarchar(max) = (SELECT place AS [data()] FROM tags WHERE item = 1 ORDER BY place FOR XML PATH(''))
SELECT @list AS list, (SELECT 'a' + CHAR(13), ' ' FOR XML PATH('')) AS spaces, (SELECT 1 UNION ALL SELECT 2 FOR XML PATH('n')) AS [union]
-- Columns' names are paths.
SELECT item AS [@item], tag AS [@tag], place AS [at/@n], tag AS [at/tag], NULL AS [gone/too] FROM tags WHERE item = 1 ORDER BY place FOR XML PATH, ROOT
SELECT 0x0102 AS b, CAST(1 AS bit) AS f, CAST('2026-01-05 12:00' AS datetime) AS d, CAST('2026-01-05' AS datetimeoffset(0)) AS o,
    $1.5 AS m, 1.50 AS n, 15e0 AS x, (SELECT 1 AS i FOR XML PATH(''), TYPE) AS nested FOR XML PATH('v'), TYPE
SELECT tag FROM tags WHERE item = 3 FOR XML PATH
GO
-- The columns that an update changed.
EXEC sys.sp_cdc_enable_db
EXEC sys.sp_cdc_enable_table 'dbo', 'tags', @role_name = NULL
UPDATE tags SET tag = 'blue' WHERE item = 1 AND place = 1
SELECT __$operation AS op, STUFF((
    SELECT ',' + c.column_name FROM cdc.captured_columns c
    WHERE sys.fn_cdc_is_bit_set(c.column_ordinal, t.__$update_mask) = 1 FOR XML PATH('')), 1, 1, '') AS changed
FROM cdc.dbo_tags_CT t
GO
SELECT __$operation FROM cdc.dbo_tags_CT FOR XML PATH
GO
SELECT 1 AS [@a] FOR XML PATH('')
GO
SELECT 1 AS a, 2 AS [@b] FOR XML PATH
GO
SELECT 1 AS [comment()] FOR XML PATH
GO
SELECT 1 AS a FOR XML PATH, ELEMENTS XSINIL
GO
DECLARE @x xml SELECT @x = 1 FOR XML PATH
GO
SELECT 1 AS a INTO copy FOR XML PATH
GO
SELECT CHAR(1) FOR XML PATH(''), TYPE
