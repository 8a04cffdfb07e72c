import java.nio.charset.StandardCharsets;
import java.sql.*;

/** Arguments: a URL, then the tables of samples. Standard input: a script, whose rows it prints. */
public class Jdbc {
    public static void main(String[] arguments) throws Exception {
        try (Connection connection = DriverManager.getConnection(arguments[0]);
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int table = 1; table < arguments.length; table++) {
                echo(connection, arguments[table]);
            }
            connection.commit();
            connection.setAutoCommit(true);
            prepareCallAndCancel(connection);
            String script = new String(System.in.readAllBytes(), StandardCharsets.UTF_8);
            for (String batch : script.split("(?im)^GO\\s*$")) {
                print(statement, batch);
            }
        }
    }

    static void echo(Connection connection, String table) throws SQLException {
        try (ResultSet row = connection.createStatement().executeQuery("SELECT v FROM " + table);
                PreparedStatement insert = connection.prepareStatement("INSERT " + table + " VALUES (2, ?)")) {
            row.next();
            if (row.getMetaData().getColumnType(1) == Types.TIME) {
                // java.sql.Time has no microseconds.
                insert.setString(1, row.getString(1));
            } else {
                insert.setObject(1, row.getObject(1));
            }
            check(insert.executeUpdate() == 1, "one row was inserted");
        }
    }

    static void prepareCallAndCancel(Connection connection) throws SQLException {
        Statement statement = connection.createStatement();
        statement.execute("CREATE TABLE counted (n int PRIMARY KEY)");
        statement.execute("CREATE PROC total @sum int OUTPUT AS SELECT @sum = SUM(n) FROM counted RETURN 3");
        // The driver goes from sp_executesql to sp_prepexec to sp_execute, several calls a request.
        try (PreparedStatement insert = connection.prepareStatement("INSERT counted VALUES (?)")) {
            for (int n = 1; n <= 10; n++) {
                insert.setInt(1, n);
                insert.addBatch();
            }
            check(insert.executeBatch().length == 10, "ten counts came back");
            check(failure(insert::executeUpdate).getErrorCode() == 2627, "a duplicate key has its number");
            for (int n : new int[] {-1, 1, 0}) {
                insert.setInt(1, n);
                insert.addBatch();
            }
            int[] counts = ((BatchUpdateException) failure(insert::executeBatch)).getUpdateCounts();
            check(java.util.Arrays.equals(counts, new int[] {1, Statement.EXECUTE_FAILED, 1}), "a batch went on past a failure");
        }
        try (CallableStatement call = connection.prepareCall("{? = call total(?)}")) {
            call.registerOutParameter(1, Types.INTEGER);
            call.registerOutParameter(2, Types.INTEGER);
            call.execute();
            check(call.getInt(1) == 3 && call.getInt(2) == 54, "the return code and the output came back");
        }
        statement.setQueryTimeout(1);
        check(failure(() -> statement.execute("WAITFOR DELAY '01:00'")) instanceof SQLTimeoutException, "it was cancelled");
    }

    static void print(Statement statement, String batch) throws SQLException {
        for (boolean rows = statement.execute(batch); rows || statement.getUpdateCount() >= 0; rows = statement.getMoreResults()) {
            for (ResultSet set = statement.getResultSet(); rows && set.next(); System.out.println()) {
                for (int column = 1; column <= set.getMetaData().getColumnCount(); column++) {
                    System.out.print(set.getString(column) + " ");
                }
            }
        }
    }

    interface Work {
        void run() throws SQLException;
    }

    static SQLException failure(Work work) {
        try {
            work.run();
        } catch (SQLException error) {
            return error;
        }
        throw new AssertionError("it should have failed");
    }

    static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("expected that " + what);
        }
    }
}
