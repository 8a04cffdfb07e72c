CREATE SCHEMA sales
GO
CREATE TYPE dbo.Phone FROM varchar(12) NOT NULL
GO
CREATE TABLE [sales].[Customer](
	[Id] [int] IDENTITY(10,5) NOT NULL,
	[Name] [nvarchar](50) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
	[Phone] [dbo].[Phone],
	[Credit] [decimal](9, 2) NULL,
	[Doubled] AS ([Credit]*(2)) PERSISTED,
 CONSTRAINT [PK_Customer] PRIMARY KEY CLUSTERED ([Id] ASC)
 WITH (PAD_INDEX = OFF, STATISTICS_NORECOMPUTE = OFF, IGNORE_DUP_KEY = OFF, ALLOW_ROW_LOCKS = ON) ON [PRIMARY]
) ON [PRIMARY]
GO
ALTER TABLE [sales].[Customer] ADD CONSTRAINT [DF_Credit] DEFAULT ((100)) FOR [Credit]
ALTER TABLE [sales].[Customer] WITH CHECK ADD CONSTRAINT [CK_Credit] CHECK (([Credit]>=(0)))
CREATE TABLE sales.Invoice (Id int PRIMARY KEY, Customer int REFERENCES sales.Customer ON DELETE CASCADE, Code char(2) UNIQUE)
GO
INSERT sales.Customer (Name, Phone) VALUES ('Ada', '1'), ('Bo', '2')
INSERT sales.Invoice VALUES (1, 10, 'a'), (2, 15, 'b')
DELETE sales.Customer WHERE Name = 'bo'
SELECT * FROM sales.Customer
SELECT * FROM sales.Invoice
INSERT sales.Customer (Name, Phone, Credit) VALUES ('Cy', '3', -1)
INSERT sales.Customer (Name) VALUES ('No phone')
INSERT sales.Invoice VALUES (3, 10, 'A')
INSERT sales.Invoice VALUES (3, 99, 'c')
GO
-- What is in use stays.
DROP TABLE sales.Customer
TRUNCATE TABLE sales.Customer
DROP SCHEMA sales
DROP TYPE Phone
DROP VIEW sales.Invoice
ALTER TABLE sales.Customer DROP CONSTRAINT PK_Customer
GO
DROP TABLE sales.Invoice
TRUNCATE TABLE sales.Customer
INSERT sales.Customer (Name, Phone) VALUES ('Di', '4')
SELECT Id, Name FROM sales.Customer
DROP TABLE IF EXISTS sales.Invoice, sales.Customer
DROP TABLE sales.Customer
DROP SCHEMA sales
DROP TYPE Phone
GO
-- Definitions that are refused, and leave nothing behind.
CREATE TABLE parent (id int CONSTRAINT pk PRIMARY KEY, other int)
CREATE TABLE parent (id int)
CREATE TABLE nowhere.t (id int)
CREATE TABLE t (id int CONSTRAINT pk PRIMARY KEY)
CREATE TABLE t (id int, ID int)
CREATE TABLE t (id nonesuch)
CREATE TABLE t (id int NULL PRIMARY KEY)
CREATE TABLE t (a int PRIMARY KEY, b int PRIMARY KEY)
CREATE TABLE t (a int IDENTITY, b int IDENTITY)
CREATE TABLE t (a varchar(9) IDENTITY)
CREATE TABLE t (a text PRIMARY KEY)
CREATE TABLE t (a int, PRIMARY KEY (b))
CREATE TABLE t (a int REFERENCES missing)
CREATE TABLE t (a int REFERENCES parent (other))
CREATE TABLE t (a bigint REFERENCES parent)
CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t ON DELETE CASCADE)
CREATE TABLE t (a int, b AS a + 1, c AS b + 1)
GO
CREATE TABLE t (a int, b int DEFAULT (a))
GO
CREATE TABLE t (born date, age AS DATEDIFF(year, born, GETDATE()))
GO
SELECT name FROM sys.tables
