DECLARE @d datetime2 = '2024-01-31 13:45:56.1234567'
SELECT YEAR(@d) AS y, DATEPART(qq, @d) AS q, MONTH(@d) AS m, DAY(@d) AS d, DATEPART(dy, @d) AS dy, DATEPART(wk, @d) AS wk,
       DATEPART(dw, @d) AS dw, DATEPART(hh, @d) AS hh, DATEPART(ms, @d) AS ms, DATEPART(mcs, @d) AS mcs, DATEPART(ns, @d) AS ns
SELECT DATENAME(month, @d) AS a, DATENAME(weekday, @d) AS b, DATEPART(iso_week, '2021-01-03') AS c, DATEPART(week, '2021-01-03') AS d,
       DATEPART(week, '2000-12-31') AS e, DATEPART(tzoffset, '2024-01-01 00:00 -05:30') AS f, YEAR(0) AS g
SET DATEFIRST 1
SELECT DATEPART(dw, @d) AS dw, DATEPART(week, '2021-01-03') AS wk, DATETRUNC(week, CAST(@d AS date)) AS monday
SET DATEFIRST 7
SELECT DATEADD(month, 1, @d) AS a, DATEADD(year, 1, CAST('2024-02-29' AS date)) AS b, DATEADD(day, -1.9, '2024-03-01') AS c,
       DATEADD(ms, 2, CAST('2024-01-01' AS datetime)) AS d, DATEADD(hour, 12, CAST(@d AS time(0))) AS e
-- DATEDIFF counts the boundaries that are crossed.
SELECT DATEDIFF(year, '2023-12-31', '2024-01-01') AS a, DATEDIFF(week, '2024-01-06', '2024-01-07') AS b,
       DATEDIFF(hour, '10:59', '11:00') AS c, DATEDIFF(day, 0, @d) AS d, DATEDIFF_BIG(ms, '1970-01-01', @d) AS e,
       DATEDIFF(minute, '2024-01-01 00:00 +01:00', '2024-01-01 00:00 +00:00') AS f, DATEADD(dd, DATEDIFF(dd, 0, @d), 0) AS g
SELECT EOMONTH(@d, 1) AS a, DATETRUNC(quarter, CAST('2024-05-05' AS date)) AS b, DATETRUNC(minute, @d) AS c
SELECT DATEFROMPARTS(2024, 2, 29) AS a, DATETIMEFROMPARTS(2024, 1, 2, 3, 4, 5, 997) AS b, TIMEFROMPARTS(1, 2, 3, 45, 2) AS c,
       DATETIMEOFFSETFROMPARTS(2024, 1, 2, 3, 4, 5, 0, -5, -30, 0) AS d, DATEFROMPARTS(NULL, 1, 1) AS e
DECLARE @s datetime2(0) = '2024-07-01 12:00'
SELECT TODATETIMEOFFSET(@s, '+02:00') AS a, SWITCHOFFSET(TODATETIMEOFFSET(@s, 0), -300) AS b,
       @s AT TIME ZONE 'UTC' AT TIME ZONE 'Pacific Standard Time' AS c
-- An hour that the clocks skip, and one that they show twice.
SELECT CAST('2022-03-27 02:01' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' AS skipped,
       CAST('2022-10-30 02:00' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' AS repeated
SELECT FORMAT(@d, 'yyyy-MM-dd HH:mm:ss.fff') AS a, FORMAT(@d, 'ddd d MMM yy h:mm tt') AS b, FORMAT(@d, 'd') AS c,
       FORMAT(CAST(@d AS time), 'hh\:mm') AS d, FORMAT(CAST(@d AS time), 'hh:mm') AS e
SELECT CAST(GETDATE() AS date) AS today, DATEDIFF(second, GETUTCDATE(), CURRENT_TIMESTAMP) AS offset_from_utc
GO
SELECT DATEADD(year, 1, CAST('9999-01-01' AS date))
SELECT DATEDIFF(ms, '2000-01-01', '2024-01-01')
SELECT DATEFROMPARTS(2023, 2, 29)
SELECT GETDATE() AT TIME ZONE 'Lunar Standard Time'
GO
SELECT DATEADD(hour, 1, CAST('2024-01-01' AS date))
