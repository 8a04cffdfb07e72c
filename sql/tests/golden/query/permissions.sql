SET NOCOUNT ON
CREATE TABLE pay (id int PRIMARY KEY, name varchar(10), wage int, CHECK (wage > id))
INSERT pay VALUES (1, 'ann', 100)
CREATE USER clerk WITHOUT LOGIN
GO
CREATE VIEW wages AS SELECT id, wage FROM pay
GO
GRANT SELECT (name) ON pay TO clerk
GRANT UPDATE (wage) ON pay TO clerk
GRANT INSERT ON wages TO clerk
EXECUTE AS USER = 'clerk'
GO
SELECT name FROM pay
SELECT COUNT(*) AS n FROM pay
UPDATE pay SET wage = 200
INSERT wages VALUES (2, 300)
GO
SELECT * FROM pay
GO
SELECT name FROM pay ORDER BY wage
GO
UPDATE pay SET wage = wage + 1
GO
UPDATE pay SET wage = 5 OUTPUT deleted.wage
GO
UPDATE pay SET wage = 5 OUTPUT inserted.id
GO
UPDATE pay SET name = 'x'
GO
DELETE pay
GO
INSERT pay VALUES (3, 'cy', 400)
GO
SELECT * FROM wages
GO
SELECT name INTO copied FROM pay
GO
REVERT
SELECT * FROM pay
