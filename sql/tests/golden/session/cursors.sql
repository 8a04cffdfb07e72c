-- Cursors read their rows when opened, with the variables of their declaration.
SET NOCOUNT ON
CREATE TABLE t (id int PRIMARY KEY, name varchar(9))
INSERT t VALUES (1, 'a'), (2, 'b'), (3, 'c')
DECLARE @above int = 1, @id bigint, @name nvarchar(9)
DECLARE walk CURSOR FAST_FORWARD FOR SELECT id, name FROM t WHERE id > @above ORDER BY id DESC
SET @above = 99
FETCH walk
OPEN walk
FETCH NEXT FROM walk INTO @id, @name
WHILE @@FETCH_STATUS = 0
BEGIN
    PRINT CONCAT(@id, ' ', @name)
    FETCH NEXT FROM walk INTO @id, @name
END
OPEN walk
FETCH walk INTO @id
CLOSE walk
DECLARE mine CURSOR LOCAL FOR SELECT 1
GO
SELECT CURSOR_STATUS('global', 'walk') AS closed, CURSOR_STATUS('local', 'mine') AS gone
OPEN WALK
FETCH FROM walk
DECLARE walk CURSOR FOR SELECT 1
DEALLOCATE walk
OPEN walk
DECLARE @c CURSOR, @id int
OPEN @c
SET @c = CURSOR FOR SELECT MAX(id) FROM t
OPEN @c
FETCH @c INTO @id
SELECT @id AS highest, @@CURSOR_ROWS AS cursor_rows
