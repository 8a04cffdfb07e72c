CREATE TABLE seed (id int IDENTITY(10, 5) PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'none', grams int CONSTRAINT light CHECK (grams < 100),
                   code AS name + CAST(id AS varchar(5)))
GO
INSERT seed VALUES ('pea', 1), (DEFAULT, '2')
INSERT seed (grams) SELECT grams + 10 FROM seed ORDER BY grams DESC
INSERT seed DEFAULT VALUES
SELECT SCOPE_IDENTITY() AS last
INSERT TOP (1) seed (name) VALUES ('one'), ('two')
SELECT * FROM seed
-- A statement that fails leaves nothing.
INSERT seed VALUES ('ok', 1), ('heavy', 100)
INSERT seed VALUES ('ok', 1), ('too long', 1)
INSERT seed VALUES ('ok', 1), (NULL, 1)
SELECT COUNT(*) AS n FROM seed
INSERT seed (id, name) VALUES (1, 'own')
SET IDENTITY_INSERT seed ON
INSERT seed (id, name) VALUES (500, 'own')
INSERT seed (id, name) VALUES (500, 'again')
INSERT seed (name) VALUES ('none')
SET IDENTITY_INSERT seed OFF
INSERT seed (name) OUTPUT inserted.* VALUES ('next')
GO
CREATE PROCEDURE two_sets AS SELECT 'a', '1' SELECT 'b', 2.5
GO
DECLARE @t TABLE (n int IDENTITY, name varchar(5), grams int)
INSERT @t EXEC two_sets
INSERT @t (name) EXEC ('SELECT ''c''')
SELECT * FROM @t
INSERT @t (name) EXEC two_sets
GO
CREATE TABLE stamped (id int, version rowversion, tag int NULL)
CREATE UNIQUE INDEX one_tag ON stamped (tag)
INSERT stamped (id, tag) VALUES (1, 1)
INSERT stamped VALUES (2, DEFAULT, 2), (3, NULL, 3)
INSERT stamped (id, tag) VALUES (4, 3)
SELECT COUNT(DISTINCT version) AS versions FROM stamped
GO
INSERT stamped VALUES (4, 0x01, 4)
GO
INSERT seed VALUES ('a')
GO
INSERT seed VALUES (1, 'a', 1)
GO
INSERT seed (name, grams) VALUES ('a')
GO
INSERT seed (name) SELECT 'a', 1
GO
INSERT seed (name, name) VALUES ('a', 'b')
GO
INSERT seed (code) VALUES ('a')
GO
INSERT seed (color) VALUES ('a')
GO
-- Defaults may ask who is writing.
CREATE TABLE signed (id int, who sysname DEFAULT SUSER_SNAME(), level int DEFAULT @@TRANCOUNT)
INSERT signed (id, level) VALUES (1, 0)
ALTER TABLE signed ADD db sysname NOT NULL DEFAULT DB_NAME()
SELECT * FROM signed
GO
CREATE TABLE misspelled (who sysname DEFAULT SUSER_SNAM())
GO
-- Rows that are copied between tables of the same types still meet the second table's rules.
CREATE TABLE loose (id int, name varchar(5), size int, note varchar(5))
CREATE TABLE strict (id int PRIMARY KEY, name varchar(5) NOT NULL, size int, note varchar(5))
ALTER TABLE strict ADD gone int
ALTER TABLE strict DROP COLUMN gone
INSERT loose VALUES (1, 'a', NULL, 'x'), (2, NULL, 2, 'y'), (3, 'ccc', 3, NULL)
INSERT strict SELECT * FROM loose
INSERT strict SELECT * FROM loose WHERE id <> 2
INSERT strict SELECT id + 10, name, 3 - NULLIF(size, 3), note FROM loose WHERE id <> 2
INSERT strict SELECT id + 20, note, size, name FROM loose WHERE id < 3
UPDATE s SET name = l.name, note = l.note FROM strict s JOIN loose l ON l.id + 20 = s.id + 2
UPDATE s SET size = l.size, note = l.note FROM strict s LEFT JOIN loose l ON l.id + 2 = s.id WHERE s.id < 5
SELECT * FROM strict
