-- Each way to read or write a table asks for its permission. Ann may do anything to `open_t`, and
-- may write `secret` but not read it.
SET NOCOUNT ON
CREATE TABLE secret (id int IDENTITY PRIMARY KEY, word varchar(9))
CREATE TABLE open_t (id int, word varchar(9))
INSERT secret VALUES ('tide')
CREATE USER ann WITHOUT LOGIN
GRANT CONTROL ON open_t TO ann
GRANT INSERT, UPDATE, DELETE ON secret TO ann
GO
CREATE VIEW v AS SELECT id, word FROM secret
GO
CREATE FUNCTION scalar_f () RETURNS varchar(9) AS BEGIN RETURN (SELECT MAX(word) FROM secret) END
GO
CREATE FUNCTION table_f () RETURNS TABLE AS RETURN SELECT word FROM secret
GO
CREATE PROCEDURE p AS SELECT word FROM secret
GO
CREATE PROCEDURE runs @sql nvarchar(99) AS EXEC sp_executesql @sql
GO
CREATE PROCEDURE escapes WITH EXECUTE AS 'ann' AS BEGIN REVERT SELECT * INTO made FROM open_t END
GO
GRANT EXECUTE ON runs TO ann
CREATE TABLE #tries (id int IDENTITY, statement nvarchar(200), number int)
INSERT #tries (statement) VALUES
  ('SELECT 1 WHERE EXISTS (SELECT 1 FROM secret)'),
  ('WITH c AS (SELECT * FROM secret) SELECT COUNT(*) FROM c'),
  ('SELECT 1 FROM open_t LEFT JOIN secret ON 1 = 0'),
  ('DECLARE @w varchar(9) = (SELECT word FROM secret)'),
  ('DECLARE c CURSOR LOCAL FOR SELECT word FROM secret OPEN c'),
  ('SELECT word INTO #copy FROM secret'),
  ('INSERT open_t SELECT * FROM secret'),
  ('INSERT open_t (word) EXEC p'),
  ('SELECT * INTO made FROM open_t'),
  ('UPDATE secret SET word = ''x'' WHERE word = ''tide'''),
  ('UPDATE secret SET word += ''x'''),
  ('DECLARE @w varchar(9) UPDATE secret SET @w = word'),
  ('UPDATE secret SET word = ''x'' OUTPUT deleted.word'),
  ('DELETE secret OUTPUT deleted.*'),
  ('DELETE s FROM secret s JOIN open_t o ON o.word = s.word'),
  ('WITH c AS (SELECT word FROM secret) DELETE c WHERE word = ''tide'''),
  ('MERGE secret USING open_t ON 1 = 0 WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT deleted.word;'),
  ('MERGE open_t USING secret s ON 1 = 0 WHEN NOT MATCHED THEN INSERT (word) VALUES (s.word);'),
  ('SET IDENTITY_INSERT secret ON'),
  ('SELECT * FROM v'),
  ('UPDATE v SET word = ''x'''),
  ('SELECT dbo.scalar_f()'),
  ('DECLARE @w varchar(9) EXEC @w = dbo.scalar_f'),
  ('SELECT * FROM table_f()'),
  ('EXEC runs N''SELECT word FROM secret'''),
  ('EXEC main.sys.sp_executesql N''SELECT word FROM secret'''),
  ('ALTER TABLE open_t ADD FOREIGN KEY (id) REFERENCES secret'),
  ('CREATE INDEX i ON secret (word)'),
  ('EXEC sp_rename ''secret'', ''mine'''),
  ('EXEC sp_helptext ''p'''),
  ('ALTER DATABASE CURRENT SET OFFLINE')
DECLARE @id int = 1, @sql nvarchar(200)
WHILE @id <= (SELECT COUNT(*) FROM #tries) BEGIN
  SELECT @sql = statement FROM #tries WHERE id = @id
  EXECUTE AS USER = 'ann'
  BEGIN TRY EXEC (@sql) END TRY BEGIN CATCH UPDATE #tries SET number = ERROR_NUMBER() WHERE id = @id END CATCH
  REVERT
  SET @id += 1
END
SELECT number, statement FROM #tries ORDER BY id
SELECT * FROM secret
GO
-- REVERT cannot leave the context of the procedure that it stands in.
EXEC escapes
