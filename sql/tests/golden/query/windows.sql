SET NOCOUNT ON
CREATE TABLE tick (id int PRIMARY KEY, stock char(1), price int)
INSERT tick VALUES (1, 'a', 10), (2, 'b', 5), (3, 'a', 10), (4, 'a', 30), (5, 'b', NULL), (6, 'a', 20)
GO
SELECT id, ROW_NUMBER() OVER (PARTITION BY stock ORDER BY price, id) AS number, RANK() OVER (PARTITION BY stock ORDER BY price) AS rank,
       DENSE_RANK() OVER (PARTITION BY stock ORDER BY price) AS dense, NTILE(4) OVER (ORDER BY id) AS tile
FROM tick ORDER BY id
SELECT id, LAG(price) OVER (PARTITION BY stock ORDER BY id) AS before, LEAD(price, 2, -1) OVER (ORDER BY id) AS later,
       FIRST_VALUE(id) OVER (PARTITION BY stock ORDER BY price DESC) AS best, LAST_VALUE(price) OVER (ORDER BY price) AS peer
FROM tick ORDER BY id
SELECT id, SUM(price) OVER (PARTITION BY stock) AS whole, SUM(price) OVER (ORDER BY price) AS with_peers,
       SUM(price) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS moving,
       COUNT(*) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS remaining, COUNT(*) OVER () AS n
FROM tick ORDER BY id
SELECT id, PERCENT_RANK() OVER (ORDER BY price) AS below, CUME_DIST() OVER (ORDER BY price) AS up_to FROM tick WHERE price IS NOT NULL ORDER BY id
SELECT stock, SUM(price) AS total, SUM(SUM(price)) OVER () AS grand, RANK() OVER (ORDER BY SUM(price)) AS rank FROM tick GROUP BY stock ORDER BY stock
-- The filter outside must not reach the rows that are numbered.
SELECT id, n FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY id DESC) AS n FROM tick) x WHERE id = 2
-- A partition ends while the join's left row is still in use.
SELECT t.id, v.k, COUNT(*) OVER (PARTITION BY t.id) AS n FROM tick t CROSS APPLY (VALUES (t.id), (-t.id)) v (k) WHERE t.id < 3
GO
SELECT id FROM tick WHERE ROW_NUMBER() OVER (ORDER BY id) = 1
GO
SELECT ROW_NUMBER() OVER (PARTITION BY stock) FROM tick
GO
SELECT ROW_NUMBER() FROM tick
GO
SELECT COUNT(DISTINCT price) OVER () FROM tick
GO
SELECT LAG(id, -1) OVER (ORDER BY id) FROM tick
