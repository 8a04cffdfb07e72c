-- A tour of change data capture. Run it on a new store:  rowtide sql shop -f examples/tour.sql
SET NOCOUNT ON
CREATE TABLE orders (id int PRIMARY KEY, status varchar(10), total money)
EXEC sys.sp_cdc_enable_db
EXEC sys.sp_cdc_enable_table @source_schema = 'dbo', @source_name = 'orders', @role_name = NULL

INSERT orders VALUES (1, 'new', 19.90), (2, 'new', 5.00)
WAITFOR DELAY '00:00:00.010'
DECLARE @midway datetime = GETDATE()
WAITFOR DELAY '00:00:00.010'
UPDATE orders SET status = 'paid' WHERE id = 1
DELETE orders WHERE id = 2

DECLARE @from binary(10) = sys.fn_cdc_get_min_lsn('dbo_orders'), @to binary(10) = sys.fn_cdc_get_max_lsn()

PRINT CHAR(10) + 'All changes: 1 is a delete, 2 an insert, 3 and 4 a row before and after an update'
SELECT __$operation, __$update_mask, id, status, total
FROM cdc.fn_cdc_get_all_changes_dbo_orders(@from, @to, 'all update old')

PRINT CHAR(10) + 'Net changes: one row for each key; order 2 came and went'
SELECT __$operation, id, status, total FROM cdc.fn_cdc_get_net_changes_dbo_orders(@from, @to, 'all')

PRINT CHAR(10) + 'Net changes in a time window, which starts after the inserts'
SET @from = sys.fn_cdc_map_time_to_lsn('smallest greater than', @midway)
SELECT __$operation, id, status, total FROM cdc.fn_cdc_get_net_changes_dbo_orders(@from, @to, 'all')
