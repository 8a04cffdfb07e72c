-- Seeded random edits to all of Northwind's tables: inserts, updates, deletes, moved keys, rows that
-- come back, and transactions that are rolled back.
CREATE PROCEDURE etl.edit @seed bigint, @edits int AS
SET NOCOUNT ON
DECLARE @kind int, @pick int, @order int, @product int, @employee int, @word nchar(5)
WHILE @edits > 0
BEGIN
    SET @edits -= 1
    SET @seed = (@seed * 1103515245 + 12345) % 2147483648
    SET @kind = @seed / 65536 % 18
    SET @seed = (@seed * 1103515245 + 12345) % 2147483648
    SET @pick = @seed / 65536
    -- Few rows are in play, so that each has a history within one range.
    SELECT @order = 10248 + @pick % 23, @product = 1 + @pick % 77, @employee = 1 + @pick % 9, @word = CONCAT('NEW', @pick % 5)

    BEGIN TRANSACTION
    BEGIN TRY
        IF @kind = 0
            UPDATE Products SET UnitPrice += 0.25, UnitsInStock = @pick % 100 WHERE CategoryID = 1 + @pick % 8
        ELSE IF @kind = 1
            INSERT [Order Details] VALUES (@order, @product, 9.5, 1 + @pick % 20, 0.05)
        ELSE IF @kind = 2
            DELETE [Order Details] WHERE OrderID = @order AND ProductID % 2 = @pick % 2
        ELSE IF @kind = 3
            UPDATE [Order Details] SET ProductID = ProductID % 77 + 1 WHERE OrderID = @order
        ELSE IF @kind = 4
        BEGIN
            INSERT Orders (CustomerID, EmployeeID, OrderDate, ShipVia) VALUES ('ALFKI', @employee, DATEADD(day, @pick % 999, '19980101'), 1)
            INSERT [Order Details] (OrderID, ProductID) SELECT SCOPE_IDENTITY(), ProductID FROM Products WHERE ProductID % 30 = @pick % 30
        END
        ELSE IF @kind = 5
        BEGIN
            SELECT @order = MAX(OrderID) - @pick % 3 FROM Orders
            DELETE [Order Details] WHERE OrderID = @order
            DELETE Orders WHERE OrderID = @order
        END
        ELSE IF @kind = 6
            UPDATE Orders SET ShipRegion = IIF(ShipRegion IS NULL, @word, NULL), Freight = @pick WHERE OrderID BETWEEN @order AND @order + 5
        ELSE IF @kind = 7
            MERGE Customers t USING (VALUES (@word)) s (id) ON t.CustomerID = s.id
            WHEN MATCHED THEN DELETE
            WHEN NOT MATCHED THEN INSERT (CustomerID, CompanyName) VALUES (s.id, CONCAT('Shop ', @pick));
        ELSE IF @kind = 8
            UPDATE Customers SET City = IIF(@pick % 2 = 0, UPPER(City), LOWER(City)) WHERE CustomerID LIKE CHAR(65 + @pick % 20) + '%'
        ELSE IF @kind = 9
            UPDATE Employees SET Notes = CONCAT(N'Révisé ', @pick), Photo = NULL WHERE EmployeeID = @employee AND @pick % 2 = 0
        ELSE IF @kind = 10
            -- The large columns are not assigned, and must still arrive whole.
            UPDATE Employees SET Extension = @pick % 9999 WHERE EmployeeID = @employee
        ELSE IF @kind = 11
            UPDATE Categories SET CategoryName = CONCAT('Aisle ', @pick) WHERE CategoryID = 1 + @pick % 8
        ELSE IF @kind = 12
        BEGIN
            UPDATE Suppliers SET HomePage = NULLIF(CONCAT('page ', @pick % 3), 'page 0') WHERE SupplierID = 1 + @pick % 29
            INSERT Shippers (CompanyName) VALUES (CONCAT('Carrier ', @pick))
            DELETE Shippers WHERE ShipperID > 3 AND ShipperID % 3 = @pick % 3
        END
        ELSE IF @kind = 13
        BEGIN
            UPDATE Region SET RegionDescription = CONCAT('Region ', @pick) WHERE RegionID = 1 + @pick % 4
            UPDATE Territories SET RegionID = RegionID % 4 + 1 WHERE TerritoryID LIKE CONCAT('%', @pick % 10)
        END
        ELSE IF @kind = 14
            UPDATE EmployeeTerritories SET EmployeeID = EmployeeID % 9 + 1 WHERE EmployeeID IN (@employee, @employee + 1)
        ELSE IF @kind = 15
        BEGIN
            INSERT CustomerDemographics VALUES (CONCAT('T', @pick % 50), CONCAT('Kind ', @pick))
            INSERT CustomerCustomerDemo SELECT CustomerID, CONCAT('T', @pick % 50) FROM Customers WHERE CustomerID LIKE 'A%'
        END
        ELSE IF @kind = 16
            DELETE CustomerCustomerDemo WHERE CustomerTypeID LIKE CONCAT('T', @pick % 5, '%')
        ELSE
        BEGIN
            SELECT * INTO #back FROM [Order Details] WHERE OrderID = @order
            DELETE [Order Details] WHERE OrderID = @order
            INSERT [Order Details] SELECT OrderID, ProductID, UnitPrice, Quantity + @pick % 2, Discount FROM #back
            DROP TABLE #back
        END
        IF @pick % 11 = 0 ROLLBACK ELSE COMMIT
    END TRY
    BEGIN CATCH
        ROLLBACK
        -- A random key may be taken already.
        IF ERROR_NUMBER() <> 2627 THROW
    END CATCH
END
