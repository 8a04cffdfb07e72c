-- Variables, branches, loops and the counters that statements leave behind.
DECLARE @i int = 0, @s varchar(3) = 'abcdef', @unset date
WHILE 1 = 1
BEGIN
    DECLARE @kept int
    SET @kept = ISNULL(@kept, 0) + 1
    SET @I += 1
    IF @i = 2 CONTINUE
    ELSE IF @i > 3 BREAK
    ELSE PRINT CONCAT('round ', @i)
END
SELECT @i AS i, @s AS cut, @unset AS unset, @kept AS declared_once
IF NULL = NULL PRINT 'true' ELSE PRINT 'unknown is not true'
PRINT 0x1F
PRINT NULL
again:
SET @i -= 1
IF @i > 0 BEGIN GOTO again END
PRINT @i
RETURN
PRINT 'not reached'
GO
PRINT 'twice'
GO 2
CREATE TABLE t (id int IDENTITY(10, 5) PRIMARY KEY, n int)
INSERT t VALUES (1), (2), (3)
DECLARE @error int = @@ERROR, @rows int = @@ROWCOUNT
SELECT @error AS error, @rows AS inserted, SCOPE_IDENTITY() AS last_identity
UPDATE t SET n = 0 WHERE n > 1
IF @@ROWCOUNT = 2 SELECT @@ROWCOUNT AS after_if
SELECT @rows = id FROM t WHERE n = 99
SELECT @@ROWCOUNT AS matched, @rows AS unchanged
GO
SET NOCOUNT ON
SET ROWCOUNT 2
SELECT id FROM t ORDER BY id
SET ROWCOUNT 0
SET IDENTITY_INSERT t ON
INSERT t (id, n) VALUES (1, 1)
CREATE TABLE u (id int IDENTITY, n int)
SET IDENTITY_INSERT u ON
SET IDENTITY_INSERT t OFF
SET DATEFORMAT dmy
SET DATEFIRST 1
SET TEXTSIZE 4
SELECT CAST('02/03/2026' AS date) AS march, DATEPART(weekday, '20260105') AS monday, CAST(N'abcdef' AS nvarchar(max)) AS cut
SET NOEXEC ON
DELETE t
SET NOEXEC OFF
SET FMTONLY ON
SELECT * FROM t
DELETE t
SET FMTONLY OFF
SELECT COUNT(*) AS still FROM t
GO
SET QUOTED_IDENTIFIER OFF
GO
SELECT "a string" AS quoted
SET ANSI_PADDING OFF
CREATE TABLE numbers (n int)
CREATE TABLE letters (c varchar(5))
