-- The index that ORMs make for an optional, unique value.
CREATE TABLE account (id int PRIMARY KEY, tenant int NOT NULL, email varchar(20))
INSERT account VALUES (1, 1, NULL), (2, 1, NULL), (3, 1, 'a')
CREATE UNIQUE INDEX by_email ON account (tenant, email) WHERE ([email] IS NOT NULL)
INSERT account VALUES (4, 1, NULL), (5, 2, 'a')
INSERT account VALUES (6, 1, 'A')
UPDATE account SET email = 'a' WHERE id = 1
UPDATE account SET email = 'b' WHERE email IS NULL
UPDATE account SET email = IIF(email IS NULL, 'a', NULL) WHERE id IN (1, 3)
DELETE account WHERE id = 2
SELECT id FROM account WHERE tenant = 1 AND email IS NULL ORDER BY id
SELECT id FROM account WHERE tenant = 1 AND email = 'a'
SELECT id, email FROM account ORDER BY tenant, email, id DESC
