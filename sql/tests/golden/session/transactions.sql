-- Nesting, savepoints, implicit transactions, and two sessions side by side.
SET NOCOUNT ON
CREATE TABLE t (id int PRIMARY KEY, n int)
CREATE TABLE #temporary (id int)
DECLARE @variable TABLE (id int)
COMMIT
ROLLBACK
BEGIN TRAN outermost
SAVE TRAN before_anything
INSERT t VALUES (9, 9)
INSERT #temporary VALUES (9)
ROLLBACK TRAN before_anything
INSERT t VALUES (1, 0)
SAVE TRAN one
BEGIN TRAN inner_one
INSERT t VALUES (2, 0)
ROLLBACK TRAN inner_one
COMMIT
ROLLBACK TRAN one
SELECT @@TRANCOUNT AS still_open
COMMIT
BEGIN TRAN
INSERT #temporary VALUES (1)
INSERT @variable VALUES (1)
CREATE TABLE undone (id int)
CREATE DATABASE not_here
ROLLBACK
SELECT (SELECT SUM(id) FROM t) AS stored, (SELECT COUNT(*) FROM #temporary) AS temporary, (SELECT COUNT(*) FROM @variable) AS variable
SELECT * FROM undone
GO
SET IMPLICIT_TRANSACTIONS ON
SELECT @@TRANCOUNT AS before_any_table
INSERT t VALUES (2, 0)
SELECT @@TRANCOUNT AS implicit
IF @@TRANCOUNT > 0 COMMIT
SET IMPLICIT_TRANSACTIONS OFF
BEGIN TRAN
UPDATE t SET n = 1 WHERE id = 1
-- session other
SET NOCOUNT ON
SELECT n AS uncommitted_is_unseen FROM t WHERE id = 1
UPDATE t SET n = 2 WHERE id = 2
SELECT * FROM #temporary
-- session first
SET NOCOUNT ON
BEGIN TRAN
UPDATE t SET n = 10 WHERE id = 2
-- session other
UPDATE t SET n = 20 WHERE id = 1
-- session first
SELECT n AS read_committed FROM t ORDER BY id
-- session other
UPDATE t SET n = 30 WHERE id = 2
-- session first
COMMIT
GO
SELECT @@TRANCOUNT AS after_the_conflict
BEGIN TRAN
DECLARE @n int = (SELECT n FROM t WITH (UPDLOCK) WHERE id = 1)
INSERT t VALUES (3, @n)
-- session other
UPDATE t SET n = 21 WHERE id = 1
-- session first
COMMIT
GO
SET TRANSACTION ISOLATION LEVEL SNAPSHOT
BEGIN TRAN
SELECT n AS snapshot FROM t WHERE id = 1
-- session other
UPDATE t SET n = 22 WHERE id = 1
-- session first
SELECT n AS same_snapshot FROM t WHERE id = 1
COMMIT
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ
BEGIN TRAN
SELECT TOP (0) id FROM t WITH (TABLOCKX)
-- session other
UPDATE t SET n = 23 WHERE id = 1
-- session first
SELECT n AS first_read_is_current FROM t WHERE id = 1
-- session other
UPDATE t SET n = 24 WHERE id = 1
-- session first
SELECT n AS and_repeats FROM t WHERE id = 1
COMMIT
-- restart
SELECT id, n FROM t ORDER BY id
