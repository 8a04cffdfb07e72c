SELECT LEN('abc  ') AS a, DATALENGTH('abc  ') AS b, DATALENGTH(N'abc') AS c, DATALENGTH(1) AS d, LEN(12.50) AS e, LEN(NULL) AS f
SELECT LEFT(N'héllo', 2) AS a, RIGHT('hello', 9) AS b, SUBSTRING('hello', 0, 3) AS c, SUBSTRING('hello', 4, 99) AS d,
       SUBSTRING('hello', 9, 1) AS e, SUBSTRING(0x01020304, 2, 2) AS f, RIGHT(1234, 2) AS g
SELECT '[' + LTRIM('  a ') + ']' AS a, '[' + RTRIM('  a ') + ']' AS b, TRIM('.x' FROM 'X.a.b.') AS c, UPPER(N'straße é') AS d,
       LOWER('ABC') AS e, REVERSE('abc') AS f, TRIM('   ') AS g
SELECT REPLACE('aXbxc', 'x', '--') AS a, REPLACE('abc', '', 'x') AS b, REPLACE('aXbxc' COLLATE Latin1_General_BIN, 'x', '') AS c,
       STUFF('abcdef', 2, 3, 'X') AS d, STUFF('abc', 4, 1, 'X') AS e, STUFF(',a,b', 1, 1, NULL) AS f, TRANSLATE('[1]', '[]', '()') AS g
SELECT CHARINDEX('L', 'hello') AS a, CHARINDEX('l', 'hello', 4) AS b, CHARINDEX('', 'hello') AS c, CHARINDEX(' ', 'a ') AS d,
       PATINDEX('%[0-9]%', 'ab12') AS e, PATINDEX('b%', 'ab') AS f, PATINDEX('%b', 'bab') AS g, PATINDEX('%b%d%', 'abcd') AS h
SELECT CONCAT('a', NULL, 1, 2.50, CAST('2024-01-02' AS date)) AS a, CONCAT_WS('-', 'a', NULL, 'b') AS b, REPLICATE('ab', 2) AS c,
       REPLICATE('a', -1) AS d, 'a' + SPACE(2) + 'b' AS e, LEN(REPLICATE(N'abc', 9999)) AS f
SELECT ASCII('A') AS a, CHAR(66) AS b, UNICODE(N'€') AS c, NCHAR(8364) AS d, ASCII('€') AS e, CHAR(256) AS f, ASCII('') AS g
SELECT QUOTENAME('a]b') AS a, QUOTENAME('it''s', '''') AS b, QUOTENAME('a', '!') AS c, PARSENAME('db.dbo.[a.b]', 1) AS d,
       PARSENAME('10.0.2.15', 4) AS e, PARSENAME('db..t', 2) AS f, STRING_ESCAPE('a/b' + CHAR(10), 'json') AS g
SELECT '[' + STR(123.456) + ']' AS a, STR(123.456, 6, 2) AS b, STR(123.456, 5, 2) AS c, STR(123.456, 2) AS d, STR(-2.5, 2) AS e
SELECT ISNUMERIC('1e3') AS a, ISNUMERIC('$1') AS b, ISNUMERIC('') AS c, ISNUMERIC(NULL) AS d, ISDATE('2024-02-29') AS e, ISDATE('2023-02-29') AS f
SELECT HASHBYTES('MD5', 'abc') AS a, HASHBYTES('SHA1', 'abc') AS b
SELECT HASHBYTES('SHA2_256', 'abc') AS a, CHECKSUM(1, 2) AS b, IIF(CHECKSUM('a') = CHECKSUM('A '), 1, 0) AS c,
       IIF(BINARY_CHECKSUM('a') = BINARY_CHECKSUM('A'), 1, 0) AS d
SELECT pattern, FORMAT(-1234.565, pattern) AS written
FROM (VALUES ('N'), ('N0'), ('F1'), ('C'), ('P0'), ('E2'), ('#,##0.00'), ('000000'), ('0.####'), ('0;(0)'), ('#,.0K'), ('D')) AS v (pattern)
SELECT FORMAT(42, 'D5') AS a, FORMAT(255, 'X4') AS b, FORMAT(5551234, '###-####') AS c, FORMAT(0.5, '#.0') AS d, FORMAT(0.256, '0.0%') AS e
GO
SELECT LEFT('abc', -1)
SELECT REPLICATE(CAST('x' AS varchar(max)), 2000000000)
GO
SELECT SUBSTRING(1234, 1, 2)
GO
SELECT LEN('a', 'b')
GO
SELECT FORMATMESSAGE('%s has %03d%s', 'crate', 7, NULL) AS a, sys.fn_varbintohexstr(0x01AB) AS b, master.dbo.fn_varbintohexstr(NULL) AS c
SELECT id, value FROM (VALUES (1, 'a,,b'), (2, NULL)) AS v (id, list) CROSS APPLY STRING_SPLIT(list, ',')
SELECT value FROM STRING_SPLIT('a, b', ', ')
