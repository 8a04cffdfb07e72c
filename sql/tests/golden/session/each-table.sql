SET NOCOUNT ON
CREATE TABLE crate (id int PRIMARY KEY)
CREATE TABLE [odd]] name] (id int PRIMARY KEY, crate int REFERENCES crate)
EXEC sys.sp_cdc_enable_db
EXEC sys.sp_cdc_enable_table 'dbo', 'crate', @role_name = NULL
EXEC sp_MSforeachtable 'ALTER TABLE ? NOCHECK CONSTRAINT ALL'
INSERT [odd]] name] VALUES (1, 7)
CREATE TABLE #counts (name sysname, total int)
INSERT #counts EXEC sp_msforeachtable 'SELECT ''?'', COUNT(*) FROM ?'
SELECT * FROM #counts
EXEC sys.sp_MSforeachtable @command1 = 'PRINT ''one *''', @command2 = 'PRINT ''two *''', @replacechar = '*',
    @whereand = 'AND o.name LIKE ''c%''', @precommand = 'PRINT ''before''', @postcommand = 'PRINT ''after'''
EXEC sp_MSforeachtable
