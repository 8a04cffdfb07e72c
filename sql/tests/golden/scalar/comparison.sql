-- Every column is 1 if its comparison holds.
SELECT IIF('abc' = 'ABC  ', 1, 0) AS case_and_padding, IIF('é' = 'e', 1, 0) AS accents, IIF('a' < 'B', 1, 0) AS ordered,
       IIF('a' = 'A' COLLATE Latin1_General_CS_AS, 1, 0) AS collated, IIF('10' > 9, 1, 0) AS as_number, IIF('10' > '9', 1, 0) AS as_text
SELECT IIF(0x01 = 0x0100, 1, 0) AS padded, IIF(0x02 > 0x0100, 1, 0) AS by_bytes, IIF(CAST(0 AS binary(10)) = 0x00, 1, 0) AS zero_lsn,
       IIF(0x0A = 10, 1, 0) AS with_int, IIF(1 = 1.00, 1, 0) AS scales, IIF(CAST(0.1 AS real) = 0.1, 1, 0) AS as_real,
       IIF(CAST(1 AS bit) = 2, 1, 0) AS bit_is_a_number, IIF(CAST(1 AS bit) = 'true', 1, 0) AS bit_from_text
SELECT IIF(CAST('2024-01-01' AS date) = CAST('2024-01-01 00:00' AS datetime), 1, 0) AS midnight,
       IIF(CAST('2024-01-01' AS date) = '2024-01-01 10:00', 1, 0) AS text_becomes_a_date,
       IIF(CAST('2024-01-01 01:00 +01:00' AS datetimeoffset) = CAST('2024-01-01' AS datetime2), 1, 0) AS same_instant
SELECT t, p, IIF(t LIKE p, 1, 0) AS matches FROM (VALUES
  ('Hello', 'h_l%'), ('abc', '%'), ('', '_'), ('a5', '[a-c][0-9]'), ('d5', '[^a-c]%'), ('50%', '%[%]'), ('a[b', 'a[[]b'),
  ('a-', 'a[x-]'), ('ab', 'a[b'), ('abc  ', 'abc'), ('abc', 'abc '), ('aXbXc', '%x%x_'), ('abab', '%ab')) AS v (t, p)
SELECT IIF('a_b' LIKE 'a!_b' ESCAPE '!', 1, 0) AS escaped, IIF('axb' LIKE 'a!_b' ESCAPE '!', 1, 0) AS not_a_wildcard,
       IIF(N'abc ' LIKE N'abc', 1, 0) AS unicode_keeps_spaces, IIF(123 LIKE '1%', 1, 0) AS number,
       IIF(REPLICATE('a', 500) LIKE REPLICATE('%a', 40) + 'b', 1, 0) AS many_wildcards
-- Branches meet in the type of the highest precedence, with room for all of them.
SELECT COALESCE(1, 2.50) AS a, CASE WHEN 1 = 1 THEN '7' ELSE 1 END + 1 AS b, ISNULL(CAST(NULL AS char(2)), 'long') AS c,
       COALESCE(CAST(NULL AS char(2)), 'long') AS d, GREATEST(1, NULL, 2.5) AS e, LEAST('b', 'A') AS f
GO
SELECT 1 WHERE 'a' LIKE 'a' ESCAPE 'xy'
GO
SELECT 1 WHERE 'one' = 1
GO
SELECT 1 WHERE CAST('a' AS text) = 'a'
GO
SELECT 1 WHERE NEWID() = 1
GO
SELECT 'a' COLLATE Latin1_General_CI_AI
GO
-- A case-sensitive column still ignores padding: in a seek, in a scan and in its key.
CREATE TABLE code (c char(4) COLLATE Latin1_General_CS_AS PRIMARY KEY, v varchar(4) COLLATE Latin1_General_BIN)
INSERT code VALUES ('ab', 'ab '), ('AB', 'AB')
SELECT v FROM code WHERE c = 'AB'
SELECT COUNT(*) AS found FROM code WHERE v = 'ab' AND c = v
INSERT code (c) VALUES ('ab ')
