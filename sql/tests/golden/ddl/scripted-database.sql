-- A database as SQL Server Management Studio scripts it.
USE [master]
GO
CREATE DATABASE [Yard] CONTAINMENT = NONE
 ON PRIMARY ( NAME = N'Yard', FILENAME = N'C:\data\Yard.mdf' , SIZE = 8192KB , MAXSIZE = UNLIMITED, FILEGROWTH = 65536KB )
 LOG ON ( NAME = N'Yard_log', FILENAME = N'C:\data\Yard.ldf' , SIZE = 8192KB , MAXSIZE = 2048GB , FILEGROWTH = 10% )
GO
IF (1 = FULLTEXTSERVICEPROPERTY('IsFullTextInstalled')) EXEC [Yard].[dbo].[sp_fulltext_database] @action = 'enable'
ALTER DATABASE [Yard] SET COMPATIBILITY_LEVEL = 160
ALTER DATABASE [Yard] SET CURSOR_CLOSE_ON_COMMIT OFF
ALTER DATABASE [Yard] SET FILESTREAM( NON_TRANSACTED_ACCESS = OFF )
ALTER DATABASE [Yard] SET TARGET_RECOVERY_TIME = 60 SECONDS
EXEC sys.sp_db_vardecimal_storage_format N'Yard', N'ON'
GO
USE [Yard]
CREATE TABLE [dbo].[Crate] ([Id] [int] IDENTITY(1,1) NOT NULL, [Kg] [int] NULL, [Label] AS ('C' + CONVERT([varchar](9), [Id])))
EXEC sys.sp_addextendedproperty @name=N'Purpose', @value=N'Stock'
EXEC sys.sp_addextendedproperty N'MS_Description', N'A box', N'SCHEMA', N'dbo', N'TABLE', N'Crate'
EXEC sys.sp_addextendedproperty N'MS_Description', N'Net', N'SCHEMA', N'dbo', N'TABLE', N'Crate', N'COLUMN', N'Kg'
EXEC sys.sp_updateextendedproperty N'MS_Description', 50, N'SCHEMA', N'dbo', N'TABLE', N'Crate', N'COLUMN', N'Kg'
CREATE USER [clerk] WITHOUT LOGIN
GRANT SELECT ON sys.tables TO [clerk]
GO
INSERT Crate (Kg) VALUES (5)
SELECT Label FROM Crate
SELECT class_desc, COL_NAME(major_id, minor_id) AS col, name, value FROM sys.extended_properties ORDER BY class, minor_id
EXEC sys.sp_addextendedproperty N'Purpose', N'Again'
EXEC sys.sp_addextendedproperty N'Purpose', N'None', N'SCHEMA', N'dbo', N'TABLE', N'Missing'
EXEC sys.sp_dropextendedproperty N'Purpose'
EXEC sys.sp_dropextendedproperty N'Purpose'
DROP TABLE Crate
SELECT COUNT(*) AS properties FROM sys.extended_properties
GO
DENY SELECT ON sys.tables TO clerk
GO
CREATE SCHEMA stock CREATE TABLE Pallet (Id int)
