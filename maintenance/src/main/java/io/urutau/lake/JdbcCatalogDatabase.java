package io.urutau.lake;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.apache.iceberg.util.PropertyUtil;

/** Connects to the SQL database in which a JDBC catalog lists its tables. */
final class JdbcCatalogDatabase {
  private static final String SQLITE = "jdbc:sqlite:";

  /** Tables are loaded in parallel. The pool opens a connection only when the others are busy. */
  private static final int MAX_CONNECTIONS = 8;

  /**
   * The Postgres driver's loggers are turned off, because they print a URI that the driver cannot
   * parse, password included. They are kept in fields, because a logger loses its level when it is
   * garbage-collected.
   */
  private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql.Driver");

  private static final Logger PARSER_LOG = Logger.getLogger("org.postgresql.util");

  private final String uri;
  private final Properties settings = new Properties();

  JdbcCatalogDatabase(String uri, Map<String, String> properties) {
    this.uri = uri;
    DRIVER_LOG.setLevel(Level.OFF);
    PARSER_LOG.setLevel(Level.OFF);
    if (uri.startsWith(SQLITE)) {
      settings.put("busy_timeout", "10000");
    } else if (uri.startsWith("jdbc:postgresql:")) {
      settings.putAll(Map.of("connectTimeout", "5", "loginTimeout", "10", "socketTimeout", "12"));
    }
    settings.putAll(PropertyUtil.propertiesWithPrefix(properties, JdbcCatalog.PROPERTY_PREFIX));
  }

  /** Returns whether the catalog's tables exist. This creates nothing, not even SQLite's file. */
  boolean holdsCatalog() {
    if (file().filter(Files::notExists).isPresent()) {
      return false;
    }
    try (Connection connection = connect();
        ResultSet tables = connection.getMetaData().getTables(null, null, "iceberg_tables", null)) {
      return tables.next();
    } catch (SQLException e) {
      throw new UncheckedSQLException(e, "Cannot look for the catalog's tables");
    }
  }

  /** Returns a catalog that creates its tables when it is initialized. */
  Catalog newCatalog() {
    try {
      Optional<Path> folder = file().map(Path::getParent).filter(path -> !Files.isDirectory(path));
      if (folder.isPresent()) {
        Files.createDirectories(folder.get());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new JdbcCatalog(null, this::pool, true);
  }

  private JdbcClientPool pool(Map<String, String> properties) {
    // SQLite locks the whole file. Waiting for the pool's one connection is quicker than waiting
    // for that lock.
    int size =
        uri.startsWith(SQLITE)
            ? 1
            : PropertyUtil.propertyAsInt(
                properties, CatalogProperties.CLIENT_POOL_SIZE, MAX_CONNECTIONS);
    return new JdbcClientPool(size, uri, properties) {
      @Override
      protected Connection newClient() {
        return connect();
      }

      @Override
      protected boolean isConnectionException(Exception failure) {
        // Postgres reports its own restart with SQL state 57P, and the connection is then dead.
        return super.isConnectionException(failure)
            || (failure instanceof SQLException sql
                && String.valueOf(sql.getSQLState()).startsWith("57P"));
      }
    };
  }

  private Optional<Path> file() {
    if (!uri.startsWith(SQLITE)) {
      return Optional.empty();
    }
    return Optional.of(Path.of(uri.substring(SQLITE.length()).replaceAll("^file:(//)?|\\?.*", "")));
  }

  /** Finds the driver itself, because DriverManager does not search a Flink job's class loader. */
  private Connection connect() {
    try {
      for (Driver driver :
          ServiceLoader.load(Driver.class, JdbcCatalogDatabase.class.getClassLoader())) {
        if (driver.acceptsURL(uri)) {
          return driver.connect(uri, settings);
        }
      }
    } catch (SQLException e) {
      throw new UncheckedSQLException(e, "Cannot connect");
    }
    throw new IllegalArgumentException("no JDBC driver accepts the URI");
  }
}
