CREATE TABLE stock (sku int PRIMARY KEY, units int, note varchar(10) DEFAULT 'new')
CREATE TABLE counted (sku int, units int)
INSERT stock VALUES (1, 5, 'old'), (2, 5, 'old'), (3, 5, 'old'), (4, 5, 'old')
INSERT counted VALUES (1, 9), (2, 0), (5, 2), (6, 0)
GO
MERGE stock AS t USING counted AS s ON t.sku = s.sku
WHEN MATCHED AND s.units = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET units += s.units
WHEN NOT MATCHED AND units > 0 THEN INSERT (sku, units) VALUES (sku, units)
WHEN NOT MATCHED BY SOURCE AND sku = 3 THEN UPDATE SET note = 'missing'
WHEN NOT MATCHED BY SOURCE THEN DELETE
OUTPUT $action, deleted.sku, inserted.sku, inserted.units, s.units;
SELECT * FROM stock
MERGE stock USING (SELECT 7 AS sku) s ON stock.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.sku, 0, DEFAULT);
MERGE stock USING (SELECT 7 AS sku) s ON stock.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.sku, 0, DEFAULT);
MERGE TOP (1) stock t USING counted s ON t.sku = s.sku WHEN NOT MATCHED BY SOURCE THEN DELETE;
-- The second source row does not match the row that the first inserted.
MERGE stock t USING (VALUES (8), (8)) s (sku) ON t.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 1 WHEN NOT MATCHED THEN INSERT (sku) VALUES (sku);
-- An insert may take the key of a row that the same statement deletes.
MERGE stock t USING (VALUES (99), (1)) s (sku) ON t.sku = s.sku WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (sku) VALUES (1);
MERGE stock t USING (VALUES (5), (5)) s (sku) ON t.sku = s.sku WHEN MATCHED THEN DELETE;
SELECT * FROM stock
MERGE stock t USING (VALUES (7), (7)) s (sku) ON t.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 2;
GO
MERGE stock t USING counted s ON t.sku = s.sku WHEN NOT MATCHED THEN INSERT (sku) VALUES (t.sku);
GO
MERGE stock t USING counted s ON t.sku = s.sku WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET units = 1;
GO
SELECT * FROM stock
