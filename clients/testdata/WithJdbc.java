import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Objects;

/** Browses the port as a JDBC tool does, and runs a prepared query. */
class WithJdbc {
  static void show(String kind, ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      StringBuilder line = new StringBuilder(kind);
      for (String column : columns) {
        line.append('|').append(Objects.toString(rows.getString(column), ""));
      }
      System.out.println(line);
    }
  }

  public static void main(String[] args) throws SQLException {
    String url = "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT") + "/noctua";
    try (Connection connection = DriverManager.getConnection(url, "analyst", System.getenv("PGPASSWORD"))) {
      DatabaseMetaData about = connection.getMetaData();
      show("catalog", about.getCatalogs(), "TABLE_CAT");
      show("schema", about.getSchemas(), "TABLE_SCHEM");
      show("table", about.getTables(null, connection.getSchema(), "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME");
      show("column", about.getColumns(null, "public", "stays", "%"), "COLUMN_NAME", "TYPE_NAME", "REMARKS");
      System.out.println(String.join("|", "keys",
          "" + about.getPrimaryKeys(null, "public", "stays").next(),
          "" + about.getImportedKeys(null, "public", "stays").next(),
          "" + about.getIndexInfo(null, "public", "stays", false, true).next(),
          "" + about.getProcedures(null, "public", "%").next(),
          "" + about.getFunctions(null, "public", "%").next()));
      for (ResultSet types = about.getTypeInfo(); types.next(); ) {
        if (types.getString("TYPE_NAME").equals("float8")) {
          System.out.println("type|float8");
        }
      }

      connection.setAutoCommit(false);
      PreparedStatement query = connection.prepareStatement(
          "SELECT date_trunc('month', date) AS month, country, AGG(price_per_night) AS price"
              + " FROM stays WHERE date >= ? AND channel = ? GROUP BY 1, 2");
      query.setObject(1, LocalDate.of(2026, 2, 1));
      query.setString(2, "web");
      // After five runs the driver keeps the statement on the server, and asks for binary values.
      for (int run = 0; run < 6; run++) {
        query.executeQuery().close();
      }
      ResultSet rows = query.executeQuery();
      ResultSetMetaData shape = rows.getMetaData();
      for (int column = 1; column <= shape.getColumnCount(); column++) {
        System.out.println("result|" + shape.getColumnTypeName(column));
      }
      show("row", rows, "month", "country", "price");
    }
  }
}
