SELECT CAST(2.9 AS int) AS a, CAST($2.9 AS int) AS b, CAST(2.345 AS decimal(4,2)) AS c, CAST('abcdef' AS varchar(3)) AS d,
       LEN(CAST(REPLICATE('x', 50) AS varchar)) AS e, CAST(1234 AS varchar(2)) AS f, CAST(258 AS binary(4)) AS g
SELECT TRY_CAST('x' AS int) AS a, TRY_CONVERT(date, '2023-02-29') AS b, TRY_CAST(300 AS tinyint) AS c, TRY_CAST('12' AS int) AS d
DECLARE @d datetime = '2024-03-07 14:05:09.120'
SELECT style, CONVERT(varchar(40), @d, style) AS written
FROM (VALUES (0), (1), (101), (102), (103), (104), (105), (106), (107), (108), (109), (110), (111), (112), (113), (114),
             (120), (121), (22), (23), (126)) AS v (style)
DECLARE @o datetimeoffset(3) = '2024-03-07 14:05:09.120 +02:00'
SELECT CONVERT(varchar(40), @o, 121) AS a, CONVERT(varchar(40), @o, 126) AS b, CONVERT(varchar(40), @o, 127) AS c,
       CONVERT(varchar(40), CAST(@o AS date), 121) AS d, CONVERT(varchar(40), CAST(@o AS time(0)), 100) AS e,
       CONVERT(char(10), @d, 120) AS f, CONVERT(varchar(30), CAST('2024-03-07' AS datetime), 126) AS g
SELECT CONVERT(date, '07/03/2024', 103) AS a, CONVERT(date, '07/03/2024', 101) AS b, CONVERT(datetime, '24.03.07', 2) AS c
-- An LSN as text, and back.
SELECT CONVERT(varchar(22), 0x0000002A00000BD80003, 1) AS a, CONVERT(varchar(20), 0x0000002A00000BD80003, 2) AS b,
       CONVERT(binary(10), '0x0000002a00000BD80003', 1) AS c, CONVERT(binary(4), '2A0B', 2) AS d, CONVERT(varchar(5), 0xABCDEF, 1) AS e
SELECT CONVERT(varchar, $1234567.891, 0) AS a, CONVERT(varchar, -$1234567.891, 1) AS b, CONVERT(varchar, $1234567.891, 2) AS c,
       CONVERT(varchar, 1234.5e0, 1) AS d, CONVERT(varchar, 1, NULL) AS e
SELECT PARSE('Monday, 13 December 2010' AS date) AS a, PARSE('1.234,5' AS decimal(6,1) USING 'de-DE') AS b,
       PARSE('$1,200' AS money) AS c, TRY_PARSE('soon' AS date) AS d, PARSE('2019-01-01 00:00:00.1234567' AS datetime) AS e
SET DATEFORMAT dmy
SELECT CAST('07/03/2024' AS date) AS a, CAST('2024-07-03' AS datetime) AS b, CAST('2024-07-03' AS date) AS c, CAST('20240703' AS datetime) AS d
SET DATEFORMAT mdy
GO
-- Each failure has the number that SQL Server gives it.
SET NOCOUNT ON
CREATE TABLE #cases (id int IDENTITY, conversion varchar(80), number int)
INSERT #cases (conversion) VALUES ('''x'' AS int'), ('''x'' AS bigint'), ('''x'' AS decimal'), ('''x'' AS money'), ('''x'' AS date'),
  ('''x'' AS smalldatetime'), ('''x'' AS uniqueidentifier'), ('''2023-02-29'' AS datetime'), ('''2023-02-29'' AS date'),
  ('''3000000000'' AS int'), ('''300'' AS tinyint'), ('300 AS tinyint'), ('3000000000 AS int'), ('123.4 AS decimal(3,1)'),
  ('1.25 AS varchar(2)'), ('NEWID() AS varchar(5)'), ('1 AS date'), ('1 AS nonesuch'), ('1 AS varchar(9000)'), ('1 AS decimal(39)')
DECLARE @id int = 1, @sql varchar(200)
WHILE @id <= 20 BEGIN
  SELECT @sql = 'IF CAST(' + conversion + ') IS NULL PRINT ''null''' FROM #cases WHERE id = @id
  BEGIN TRY EXEC (@sql) END TRY BEGIN CATCH UPDATE #cases SET number = ERROR_NUMBER() WHERE id = @id END CATCH
  SET @id += 1
END
SELECT conversion, number FROM #cases ORDER BY id
GO
DECLARE @lsn binary(10) = '0x2A'
GO
DECLARE @days int = GETDATE()
GO
SELECT CONVERT(varchar, GETDATE(), 99)
GO
SELECT CONVERT(binary(2), '2A', 1)
