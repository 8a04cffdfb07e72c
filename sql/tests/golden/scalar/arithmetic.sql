-- Integers truncate toward zero, and keep the wider operand's type.
SELECT 7 / 2 AS a, -7 / 2 AS b, -7 % 3 AS c, 7 % -3 AS d, 2147483647 + CAST(1 AS bigint) AS e, '5' + 1 AS f
-- The scale of a decimal result follows from the operands' types; a literal has only its own digits.
SELECT 1.0 / 3 AS a, 2.0 / 3 AS b, 10 / 4.0 AS c, 1.5 * 2.25 AS d, 1.25 + 100 AS e, 7.5 % 2 AS f, 2147483648 / 2 AS g
DECLARE @three int = 3
SELECT 1.0 / @three AS by_an_int
-- Past 38 digits the scale gives way, but not below 6.
SELECT CAST(0.0000009 AS decimal(30,20)) * CAST(1 AS decimal(30,20)) AS a,
       CAST(0.0000009 AS decimal(30,10)) * CAST(1 AS decimal(30,10)) AS b,
       CAST(2 AS decimal(38,10)) / CAST(3 AS decimal(38,10)) AS c,
       CAST(1.5 AS decimal(38,1)) + CAST(1 AS decimal(38,0)) AS d,
       CAST('123456789012345.12345678901234567890' AS decimal(38,20)) * CAST(1000 AS decimal(38,20)) AS e
SELECT $2 / 3 AS a, $1.2345 * $1.5 AS b, $1.5 * 1.5 AS c, 1e0 / 4 AS d, -CAST(5 AS tinyint) AS e, NULL + 1 AS f
SELECT 12 & 10 AS a, 12 | 10 AS b, 12 ^ 10 AS c, ~5 AS d, ~CAST(5 AS tinyint) AS e, ~CAST(0 AS bit) AS f, 0x0106 & 4 AS g
-- Concatenation is cut at 8,000 bytes unless one side has no limit.
SELECT 'a' + N'é' AS a, 'a' + NULL AS b, 0x01 + 0x0203 AS c, CAST('a' AS char(3)) + 'b' AS d,
       LEN(REPLICATE('x', 5000) + REPLICATE('y', 5000)) AS e,
       LEN(CAST(REPLICATE('x', 5000) AS varchar(max)) + REPLICATE('y', 5000)) AS f
DECLARE @d datetime = '2024-02-28 06:00'
SELECT @d + 1 AS a, @d - 0.25 AS b, @d + '01:30' AS c, @d - CAST('2024-02-27' AS datetime) AS d
GO
SELECT 2147483647 + 1
SELECT CAST(200 AS tinyint) + CAST(100 AS tinyint)
SELECT 99999999999999999999999999999999999999 + 1
SELECT 1e308 * 10
SELECT 1 / 0
SELECT 1.5 % 0
GO
SELECT CAST('2024-01-01' AS date) + 1
GO
SELECT 'a' - 'b'
GO
SELECT CAST(1 AS bit) + CAST(1 AS bit)
GO
SELECT 5e0 % 2
