-- A varchar character that takes two UTF-16 units survives meeting an nvarchar.
DECLARE @wave varchar(1) = N'🌊'
SELECT @wave AS v UNION ALL SELECT N'a'
SELECT @wave + N'a' AS joined, COALESCE(@wave, N'a') AS chosen, CAST(@wave AS char(1)) + CAST('a' AS nchar(1)) AS fixed
