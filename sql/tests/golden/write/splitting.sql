-- Which updates reach the change table as a delete and an insert.
SET NOCOUNT ON
EXEC sys.sp_cdc_enable_db
CREATE TABLE peg (id int PRIMARY KEY, tag int UNIQUE, hue int)
INSERT peg VALUES (1, 1, 0), (2, 2, 0)
EXEC sys.sp_cdc_enable_table 'dbo', 'peg', @role_name = NULL
GO
UPDATE peg SET hue = 1
UPDATE peg SET id = 1 WHERE id = 1
UPDATE peg SET id = id WHERE hue = 1 AND tag < 2
UPDATE peg SET tag = 3 WHERE id = 1
UPDATE peg SET id = id
UPDATE peg SET id = 5 WHERE id = 2
MERGE peg USING (SELECT 1 AS id) s ON peg.id = s.id WHEN MATCHED THEN UPDATE SET id = s.id;
MERGE peg USING (SELECT 1 AS id) s ON peg.id = s.id WHEN MATCHED THEN UPDATE SET hue = 2;
SELECT DENSE_RANK() OVER (ORDER BY __$start_lsn) AS [commit], __$operation AS op, id, tag, hue FROM cdc.dbo_peg_CT
