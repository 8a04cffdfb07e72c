-- Net changes: every pair of first and last operation, under the three options.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE kite (name varchar(30) PRIMARY KEY, size int, tail int)
INSERT kite SELECT name, 0, 0 FROM (VALUES ('update update'), ('update delete insert'), ('update delete'),
    ('delete insert'), ('delete insert update'), ('delete insert delete'), ('update back'), ('old key'), ('case')) v (name)
EXEC sp_cdc_enable_table 'dbo', 'kite', 'kites', @role_name = NULL
GO
INSERT kite VALUES ('insert', 1, 0), ('insert update', 1, 0), ('insert delete', 1, 0), ('passing key', 1, 0)
UPDATE kite SET size = 2 WHERE name LIKE 'update%' OR name = 'insert update'
DELETE kite WHERE name LIKE '%delete%' OR name = 'case'
INSERT kite VALUES ('update delete insert', 3, 0), ('delete insert', 0, 0), ('delete insert update', 3, 0),
    ('delete insert delete', 3, 0), ('CASE', 0, 0)
UPDATE kite SET tail = 4 WHERE name IN ('update update', 'delete insert update')
UPDATE kite SET size = 0 WHERE name = 'update back'
DELETE kite WHERE name = 'delete insert delete'
UPDATE kite SET name = 'new key' WHERE name = 'old key'
UPDATE kite SET name = 'final key' WHERE name = 'passing key'
DECLARE @min binary(10) = sys.fn_cdc_get_min_lsn('kites'), @max binary(10) = sys.fn_cdc_get_max_lsn()
SELECT a.name, a.size, a.tail, a.__$operation AS [all], a.__$update_mask AS no_mask,
    k.__$operation AS with_mask, k.__$update_mask AS mask, m.__$operation AS with_merge, m.__$update_mask AS merge_mask,
    IIF(a.__$start_lsn = (SELECT MAX(__$start_lsn) FROM cdc.kites_CT c WHERE c.name = a.name), 1, 0) AS at_last_change
FROM cdc.fn_cdc_get_net_changes_kites(@min, @max, 'all') a
JOIN cdc.fn_cdc_get_net_changes_kites(@min, @max, 'all with mask') k ON k.name = a.name
JOIN cdc.fn_cdc_get_net_changes_kites(@min, @max, 'all with merge') m ON m.name = a.name
ORDER BY a.name
PRINT '== They come in the order of their last changes'
SELECT name FROM cdc.fn_cdc_get_net_changes_kites(@min, @max, 'all') WHERE name LIKE '%key' OR name LIKE 'insert%'
PRINT '== Nothing outside the range counts'
SELECT __$operation AS op, name FROM cdc.fn_cdc_get_net_changes_kites(@max, @max, 'all')
GO
PRINT '== By a unique index instead of the key'
CREATE TABLE peg (id int PRIMARY KEY, hook int NOT NULL CONSTRAINT by_hook UNIQUE)
INSERT peg VALUES (1, 10), (2, 20)
EXEC sp_cdc_enable_table 'dbo', 'peg', 'pegs', @role_name = NULL, @index_name = 'by_hook'
UPDATE peg SET hook = 11 WHERE id = 1
UPDATE peg SET id = 3 WHERE id = 2
SELECT __$operation AS op, id, hook
FROM cdc.fn_cdc_get_net_changes_pegs(sys.fn_cdc_get_min_lsn('pegs'), sys.fn_cdc_get_max_lsn(), 'all')
