SET NOCOUNT ON
CREATE TABLE sale (id int PRIMARY KEY, shop varchar(10), day date, units int)
INSERT sale VALUES (1, 'east', '2026-01-01', 3), (2, 'EAST', '2026-01-02', 3), (3, 'west', '2026-02-01', NULL),
                   (4, NULL, '2026-02-01', 8), (5, NULL, '2025-02-01', 2), (6, 'east', '2025-07-01', 5)
GO
SELECT shop, COUNT(*) AS n, COUNT(units) AS known, COUNT(DISTINCT units) AS kinds, SUM(units) AS total, SUM(DISTINCT units) AS once, MIN(day) AS first
FROM sale GROUP BY shop ORDER BY shop
SELECT year(s.day) + 1 AS next, SUM(units) * 2 AS doubled FROM sale s GROUP BY YEAR(day) HAVING COUNT(*) > 1 ORDER BY SUM(units) DESC
SELECT id % 2 * 10 AS parity, COUNT(*) AS n FROM sale GROUP BY id % 2 ORDER BY parity
SELECT CASE WHEN MONTH(day) IN (1, 2) THEN 'winter' END AS season, COUNT(*) AS n FROM sale GROUP BY CASE WHEN MONTH(day) IN (1, 2) THEN 'winter' END ORDER BY 1
SELECT COUNT(*) AS n, MAX(id) AS most FROM sale WHERE id > 9
SELECT COUNT(*) AS n FROM sale WHERE id > 9 GROUP BY shop
SELECT 'many' AS verdict FROM sale HAVING COUNT(*) > 5
SELECT COUNT(*) AS n FROM sale HAVING 1 = 0
SELECT MIN(id) AS least, MAX(id) AS most FROM sale
SELECT shop, STRING_AGG(id, '+') WITHIN GROUP (ORDER BY day DESC) AS ids FROM sale WHERE shop IS NOT NULL GROUP BY shop ORDER BY shop
SELECT * FROM (SELECT shop, SUM(units) AS total FROM sale GROUP BY shop) g WHERE shop = 'east' AND total > 1
SELECT DISTINCT shop FROM sale ORDER BY shop DESC
SELECT DISTINCT MONTH(day) AS month FROM sale ORDER BY MONTH(day)
GO
SELECT shop, units FROM sale GROUP BY shop
GO
SELECT shop FROM sale GROUP BY shop HAVING units > 1
GO
SELECT shop FROM sale GROUP BY shop ORDER BY units
GO
SELECT shop, (SELECT s.units) FROM sale s GROUP BY shop
GO
SELECT id FROM sale WHERE SUM(units) > 1
GO
SELECT SUM(MAX(units)) FROM sale
GO
SELECT 1 FROM sale GROUP BY SUM(units)
GO
SELECT 1 FROM sale GROUP BY 1
GO
SELECT DISTINCT shop FROM sale ORDER BY units
GO
-- Expressions that differ only in a collation, a type or a comparison are computed apart.
SELECT SUM(IIF(shop LIKE 'e%', 1, 0)) AS any_case, SUM(IIF(shop COLLATE Latin1_General_BIN2 LIKE 'e%', 1, 0)) AS exact,
       SUM(CHARINDEX('s', shop)) AS found, SUM(CHARINDEX('s', shop COLLATE Latin1_General_BIN2)) AS found_exactly
FROM sale
SELECT DISTINCT id / 3.0 AS short, id / 3.0000000 AS long, DATALENGTH('a' + shop) AS narrow, DATALENGTH(N'a' + shop) AS wide,
       IIF(id > ANY (SELECT v FROM (VALUES (2), (3)) t (v)), 1, 0) AS above, IIF(id < ANY (SELECT v FROM (VALUES (2), (3)) t (v)), 1, 0) AS below
FROM sale WHERE id = 1
