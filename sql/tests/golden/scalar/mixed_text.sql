-- A varchar character that takes two UTF-16 units survives meeting an nvarchar.
DECLARE @wave varchar(1) = N'🌊'
SELECT @wave AS v UNION ALL SELECT N'a'
SELECT @wave + N'a' AS joined, COALESCE(@wave, N'a') AS chosen, CAST(@wave AS char(1)) + CAST('a' AS nchar(1)) AS fixed
-- So does a char that meets an nchar. Both are still padded to the longer one.
DECLARE @c char(2) = N'🌊🌊', @short char(1) = 'a', @n nchar(3) = N'b', @none nchar(1)
SELECT '[' + v + ']' AS v FROM (SELECT @c UNION ALL SELECT @short UNION ALL SELECT @n) AS u (v)
SELECT '[' + v + ']' AS v FROM (VALUES (@c), (@n)) AS u (v)
SELECT COALESCE(@none, @c) AS coalesced, IIF(1 = 1, @c, @none) AS chosen, GREATEST(@c, @none) AS greatest,
    '[' + COALESCE(COALESCE(@none, @short), CAST(NULL AS nchar(4))) + ']' AS nested
SELECT CONCAT(@c, @none) AS joined, STUFF(@c, 1, 0, N'x') AS stuffed, LEN(COALESCE(REPLICATE(@wave, 3000), N'')) AS long
