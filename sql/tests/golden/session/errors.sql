-- How much each kind of error ends, and what CATCH sees.
SET NOCOUNT ON
CREATE TABLE t (id int CONSTRAINT t_key PRIMARY KEY)
INSERT t VALUES (1)
INSERT t VALUES (2), (1)
SELECT @@ERROR AS error, COUNT(*) AS statement_undone FROM t
SELECT * FROM missing
PRINT 'not reached: a compile error ends its scope'
GO
BEGIN TRAN
INSERT t VALUES (3)
SELECT CAST('x' AS int)
PRINT 'not reached: a failed conversion ends the batch'
GO
SELECT @@TRANCOUNT AS open_transactions, COUNT(*) AS rolled_back FROM t
BEGIN TRY
    PRINT 1 / 0
    PRINT 'not reached'
END TRY
BEGIN CATCH
    SELECT @@ERROR AS error, ERROR_NUMBER() AS number, ERROR_SEVERITY() AS severity, ERROR_LINE() AS line_in_batch
    BEGIN TRY THROW 50001, 'inner', 7 END TRY
    BEGIN CATCH SELECT ERROR_NUMBER() AS number, ERROR_STATE() AS state, ERROR_MESSAGE() AS message END CATCH
    SELECT ERROR_NUMBER() AS outer_again;
    THROW
END CATCH
PRINT 'not reached: THROW ends the batch'
GO
SELECT ERROR_NUMBER() AS outside_catch
BEGIN TRY EXEC ('SELECT * FROM missing') END TRY BEGIN CATCH PRINT 'a caller catches a compile error' END CATCH
BEGIN TRY EXEC ('SELECT FROM') END TRY BEGIN CATCH PRINT 'and a syntax error' END CATCH
BEGIN TRY SELECT * FROM missing END TRY BEGIN CATCH PRINT 'not reached: its own scope does not' END CATCH
GO
RAISERROR('%s has %5d|%-4s|%03i|%#x|%.2s|%s 100%%', 10, 1, 'it', 42, 'ab', 7, 255, 'xyz') WITH NOWAIT
RAISERROR('an error that ends only its statement', 16, 3)
PRINT @@ERROR
RAISERROR('%d', 16, 1, 'text')
THROW 100, 'too low', 1
GO
SET XACT_ABORT ON
BEGIN TRAN
RAISERROR('XACT_ABORT does not heed RAISERROR', 16, 1)
INSERT t VALUES (4)
INSERT t VALUES (1)
PRINT 'not reached'
GO
SELECT @@TRANCOUNT AS open_transactions, COUNT(*) AS rolled_back FROM t
BEGIN TRAN
SAVE TRAN early
BEGIN TRY INSERT t VALUES (1) END TRY
BEGIN CATCH
    DECLARE @log TABLE (state int)
    INSERT @log VALUES (XACT_STATE())
    SELECT state AS doomed FROM @log
    BEGIN TRY INSERT t VALUES (5) END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
    BEGIN TRY COMMIT END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
    BEGIN TRY ROLLBACK TRAN early END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
END CATCH
GO
SELECT XACT_STATE() AS after_the_batch
USE nowhere
PRINT 'not reached'
