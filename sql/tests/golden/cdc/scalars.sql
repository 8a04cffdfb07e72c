-- The nine scalar functions, and the table that maps LSNs to times.
SET NOCOUNT ON
SELECT sys.fn_cdc_increment_lsn(0x0000002A00000BD80005) AS next, sys.fn_cdc_increment_lsn(0x00FFFFFFFFFFFFFFFFFF) AS carried,
    sys.fn_cdc_increment_lsn(0xFFFFFFFFFFFFFFFFFFFF) AS wrapped, sys.fn_cdc_increment_lsn(NULL) AS none
SELECT sys.fn_cdc_decrement_lsn(0x0000002A00000BD80005) AS prior, sys.fn_cdc_decrement_lsn(0x01) AS borrowed,
    sys.fn_cdc_decrement_lsn(0x00) AS wrapped, sys.fn_cdc_decrement_lsn(NULL) AS none
SELECT n, sys.fn_cdc_is_bit_set(n, 0x0182) AS is_set FROM (VALUES (-1), (0), (1), (2), (8), (9), (17), (NULL)) v (n)
SELECT sys.fn_cdc_is_bit_set(1, NULL) AS no_mask
GO
SELECT sys.fn_cdc_get_max_lsn(1)                        -- 174
GO
EXEC sp_cdc_enable_db
CREATE TABLE bell (id int PRIMARY KEY, skipped int, tone int)
CREATE TABLE untracked (n int)
EXEC sp_cdc_enable_table 'dbo', 'bell', @role_name = NULL, @captured_column_list = 'tone, id'
GO
SELECT name, CASE sys.fn_cdc_get_min_lsn(name) WHEN 0x00 THEN 'zeros' WHEN sys.fn_cdc_get_max_lsn() THEN 'start' END AS min_lsn,
    sys.fn_cdc_get_column_ordinal(name, 'TONE') AS ordinal, sys.fn_cdc_has_column_changed(name, 'tone', 0x02) AS changed
FROM (VALUES ('dbo_bell'), ('DBO_BELL'), ('bell'), ('cdc.dbo_bell_CT'), (NULL)) v (name)
SELECT name, sys.fn_cdc_get_column_ordinal('dbo_bell', name) AS ordinal,
    sys.fn_cdc_has_column_changed('dbo_bell', name, 0x02) AS changed, sys.fn_cdc_has_column_changed('dbo_bell', name, NULL) AS no_mask
FROM (VALUES ('id'), ('tone'), ('skipped'), (NULL)) v (name)
INSERT bell VALUES (1, 0, 0)
INSERT bell VALUES (2, 0, 0)
INSERT bell VALUES (3, 0, 0)
DECLARE @lsn binary(10) = (SELECT __$start_lsn FROM cdc.dbo_bell_CT WHERE id = 2)
DECLARE @time datetime = sys.fn_cdc_map_lsn_to_time(@lsn)
SELECT relation, (SELECT id FROM cdc.dbo_bell_CT WHERE __$start_lsn = sys.fn_cdc_map_time_to_lsn(relation, @time)) AS id
FROM (VALUES ('largest less than'), ('largest less than or equal'), (' Smallest Greater Than '),
    ('smallest greater than or equal'), ('smallest greater than or equals'), ('nearest'), (NULL)) v (relation)
SELECT sys.fn_cdc_map_time_to_lsn('largest less than', '2020-01-01') AS too_early,
    sys.fn_cdc_map_time_to_lsn('smallest greater than', '2030-01-01') AS too_late,
    sys.fn_cdc_map_time_to_lsn('largest less than', NULL) AS no_time,
    sys.fn_cdc_map_lsn_to_time(sys.fn_cdc_decrement_lsn(@lsn)) AS no_commit, sys.fn_cdc_map_lsn_to_time(NULL) AS no_lsn
INSERT untracked VALUES (1)
-- advance 4
SELECT COUNT(*) AS rows_before_five_idle_minutes FROM cdc.lsn_time_mapping
-- advance 2
SELECT c.id, IIF(m.tran_id = 0x00, 'marker', 'transaction') AS kind, DATEDIFF(minute, '2026-01-05 12:00', m.tran_end_time) AS minute,
    IIF(m.tran_begin_time <= m.tran_end_time, 1, 0) AS began_first,
    CASE m.tran_begin_lsn WHEN 0x00 THEN 'zeros' WHEN c.__$seqval THEN 'first operation' END AS begin_lsn,
    IIF(m.tran_end_time = sys.fn_cdc_map_lsn_to_time(m.start_lsn), 1, 0) AS maps,
    IIF(m.start_lsn = sys.fn_cdc_get_max_lsn(), 1, 0) AS is_max
FROM cdc.lsn_time_mapping m LEFT JOIN cdc.dbo_bell_CT c ON c.__$start_lsn = m.start_lsn ORDER BY m.start_lsn
USE master
SELECT IIF(main.sys.fn_cdc_get_max_lsn() = MAX(start_lsn), 1, 0) AS from_another_database FROM main.cdc.lsn_time_mapping
