SELECT ABS(-5) AS a, ABS(-1.50) AS b, SIGN(-0.5) AS c, FLOOR(-1.5) AS d, CEILING(-1.5) AS e, CEILING($1.01) AS f, FLOOR(2.7e0) AS g
SELECT ROUND(123.456, 2) AS a, ROUND(123.456, 2, 1) AS b, ROUND(-2.5, 0) AS c, ROUND(1250, -2) AS d, ROUND(748.58, -4) AS e,
       ROUND(2.5e0, 0) AS f, ROUND(1234.567e0, -1) AS g
SELECT POWER(2, 10) AS a, POWER(2, -1) AS b, POWER(2.0, 0.5) AS c, SQRT(16) AS d, SQUARE(3) AS e, LOG(8, 2) AS f, LOG10(1000) AS g,
       EXP(0) AS h, ROUND(PI(), 4) AS i, DEGREES(PI()) AS j, RADIANS(180) AS k
SELECT IIF(RAND() BETWEEN 0 AND 1, 1, 0) AS in_range, IIF(RAND(7) = RAND(7), 1, 0) AS seeded, IIF(NEWID() = NEWID(), 1, 0) AS same_id
CREATE TABLE #t (i int, d decimal(5,2), m money, f float, s varchar(5))
SELECT COUNT(*) AS n, SUM(i) AS total, AVG(d) AS mean, MAX(s) AS top_s, STRING_AGG(s, ',') AS joined FROM #t
INSERT #t VALUES (1, 1.00, 1, 2, 'a'), (2, 1.00, 0, 4, 'B'), (NULL, 0, 1, 6, NULL)
SELECT COUNT(i) AS n, SUM(i) AS a, AVG(i) AS b, SUM(d) AS c, AVG(d) AS d, AVG(m) AS e, MAX(s) AS f, STRING_AGG(s, '+') AS g,
       VAR(f) AS h, STDEV(f) AS i, CHECKSUM_AGG(i) AS j
FROM #t
GO
SELECT SUM(n) FROM (VALUES (2147483647), (1)) AS v (n)
SELECT ROUND(9.5, 0)
SELECT ABS(CAST(-2147483648 AS int))
SELECT SQRT(-1)
GO
SELECT SUM(s) FROM #t
GO
SELECT MAX(CAST(1 AS bit))
