-- An xml value is well-formed content, however it arrives. It is kept as it was written.
CREATE TABLE notes (id int PRIMARY KEY, body xml, draft nvarchar(50))
INSERT notes (id, body) VALUES (1, ''), (2, 'only text'), (3, '<a x="1"/><b>&lt;</b>'), (4, '<?xml version="1.0"?><a/>')
SELECT id, body FROM notes ORDER BY id
GO
INSERT notes (id, body) VALUES (5, '<a/>'), (6, '<a><b></a>')
GO
UPDATE notes SET body = 'fish & chips'
GO
DECLARE @x xml = '<a>'
GO
SELECT CAST('<a/>
</a>' AS xml)
GO
SELECT CAST(0x3C AS xml)
GO
UPDATE notes SET draft = '<a x="1" x="2"/>' WHERE id = 4
ALTER TABLE notes ALTER COLUMN draft xml
GO
SELECT COUNT(*) AS notes, COUNT(draft) AS drafts FROM notes WHERE draft IS NULL OR draft <> ''
SELECT t, TRY_CAST(t AS xml) AS x FROM (VALUES ('</_><_>'), ('<p:a/>'), ('&nbsp;'), ('<!DOCTYPE a><a/>'), ('<!--'), ('<p:a xmlns:p="u"/>')) AS v (t)
SELECT DATALENGTH(CAST(REPLICATE(CAST('<a>' AS varchar(max)), 20000) + REPLICATE(CAST('</a>' AS varchar(max)), 20000) AS xml)) AS deep
GO
DECLARE @x xml = 'one<a> <b>2</b> &amp; </a>'
SELECT '[' + @x.value('.', 'varchar(20)') + ']' AS whole, @x.value('(./text())[1]', 'nvarchar(max)') AS first
SELECT n.body.value('.', 'varchar(9)') AS whole, body.value('text()[1]', 'varchar(4)') AS first FROM notes n ORDER BY id
SELECT CAST('<n>41</n>' AS xml).value('.', 'int') + 1 AS n
SELECT draft.value('.', 'int') FROM notes
GO
SELECT body.value('/a/@x', 'int') FROM notes
GO
SELECT body.value('.', 'no such') FROM notes
GO
DECLARE @typed xml (CONTENT dbo.shapes)
