package io.urutau.lake;

import dev.failsafe.FailsafeException;
import io.urutau.concurrent.RetryPolicies;
import io.urutau.error.UrutauException;
import io.urutau.lake.storage.RenewingFileIO;
import io.urutau.lake.storage.StorageGrant;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileIOTracker;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connection to an Iceberg catalog and its storage. It connects on first use, and is
 * thread-safe.
 *
 * <p>Run all work on its tables through {@link #read} or {@link #call}, which turn every failure
 * into a coded error.
 */
public final class LakeClient implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(LakeClient.class);
  private static final long READ_TIMEOUT_SECONDS = 14;
  private static final int MISSING_FILE_ATTEMPTS = 5;

  private final LakeSettings settings;
  private final IcebergErrors errors;
  private final CatalogConnection connection;
  private final FileIOTracker grantedStorage = new FileIOTracker();

  private final Set<Namespace> namespaces = ConcurrentHashMap.newKeySet();

  public LakeClient(LakeSettings settings) {
    this.settings = settings;
    this.errors = new IcebergErrors(settings);
    this.connection = new CatalogConnection(settings, errors);
  }

  /**
   * Returns a name that has only lower-case letters, digits and underscores. If the text has to be
   * changed for that, a checksum is appended, so that different texts get different names.
   */
  public static String sanitizeName(String text) {
    if (text.matches("[a-z0-9_]{1,100}")) {
      return text;
    }
    String plain = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_");
    String digest = UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
    return plain.substring(0, Math.min(plain.length(), 100)) + "_" + digest.substring(0, 8);
  }

  /** Runs work on a table, and turns any failure into a coded error. */
  public <T> T call(TableName table, Supplier<T> work) {
    try {
      return connection.inSession(work);
    } catch (RuntimeException | LinkageError e) {
      throw toCodedError(table, e);
    }
  }

  /** Like {@link #call}, for work without a result. */
  public void run(TableName table, Runnable work) {
    call(
        table,
        () -> {
          work.run();
          return table;
        });
  }

  /**
   * Like {@link #call}, but with a timeout. The work must change nothing, because it is abandoned
   * if it hangs.
   */
  public <T> T read(TableName table, Supplier<T> work) {
    FutureTask<T> task = new FutureTask<>(() -> call(table, work));
    Thread reader = new Thread(task, "urutau-lake-read");
    reader.setContextClassLoader(LakeClient.class.getClassLoader());
    reader.setDaemon(true);
    reader.start();
    try {
      return task.get(READ_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw toCodedError(table, e);
    } catch (TimeoutException e) {
      throw toCodedError(
          table, new TimeoutException("no answer in " + READ_TIMEOUT_SECONDS + " seconds"));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw toCodedError(table, e);
    } finally {
      task.cancel(true);
    }
  }

  /**
   * Runs work that loads the table, and starts it again if snapshot expiry deleted a file that it
   * was reading. See {@link MissingFileRetry}.
   */
  public <T> T retryOnMissingFile(TableName name, Supplier<T> work) {
    try {
      return MissingFileRetry.call(
          RetryPolicies.on(LakeCodes.FILE_ACCESS, MISSING_FILE_ATTEMPTS),
          () -> metadataLocation(name),
          work);
    } catch (FailsafeException interrupted) {
      throw toCodedError(name, interrupted);
    }
  }

  /** Returns the coded error for a failure in work on a table. */
  public UrutauException toCodedError(TableName table, Throwable failure) {
    return ServiceRefusals.explain(
        settings.service(), table, failure, errors.classify(table, failure));
  }

  /**
   * Loads the table's current version, or returns empty if it does not exist. This creates nothing.
   */
  public Optional<BaseTable> load(TableName name) {
    return loadPlain(name).map(table -> adapt(name, table));
  }

  /** Refuses a name that the catalog is known to forbid. */
  public void requireAllowedName(TableName name) {
    settings
        .ruleBrokenBy(name)
        .ifPresent(
            rule -> {
              throw LakeCodes.FORBIDDEN_NAME.error(settings.service(), name, rule);
            });
  }

  private Optional<BaseTable> loadPlain(TableName name) {
    if (settings.ruleBrokenBy(name).isPresent()) {
      return Optional.empty();
    }
    Optional<BaseTable> table =
        connection.withStorageAccess(
            () -> connection.catalog(name, false).flatMap(open -> loadFrom(open, name)));
    LongHistoryLimiter.recordHistoryLength(
        name, table.map(found -> found.operations().current()).orElse(null));

    return table;
  }

  private static Optional<BaseTable> loadFrom(Catalog catalog, TableName name) {
    try {
      return Optional.of(
          (BaseTable) LongHistoryLimiter.read(name, () -> catalog.loadTable(identifier(name))));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  /**
   * Fails if the table's storage cannot be read. A REST catalog sends the metadata itself, so
   * loading a table from one does not prove that.
   */
  public BaseTable checkStorageReadable(BaseTable table) {
    Snapshot head = table.currentSnapshot();
    String file =
        head == null
            ? table.operations().current().metadataFileLocation()
            : head.manifestListLocation();
    if (settings.type().equals(LakeSettings.REST) && file != null) {
      try (InputStream stream = table.io().newInputFile(file).newStream()) {
        stream.read();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return table;
  }

  /**
   * Creates the table, and its namespace and the catalog if they are missing. It is not an error if
   * another writer has just created the table.
   */
  public BaseTable create(
      TableName name, Schema schema, PartitionSpec spec, Map<String, String> properties) {
    return create(name, schema, spec, properties, null);
  }

  /** Creates the table at a location, or where the catalog chooses if that is null. */
  public BaseTable create(
      TableName name,
      Schema schema,
      PartitionSpec spec,
      Map<String, String> properties,
      @Nullable String location) {
    requireAllowedName(name);
    BaseTable table =
        connection.withStorageAccess(() -> createPlain(name, schema, spec, properties, location));
    return adapt(name, table);
  }

  private BaseTable createPlain(
      TableName name,
      Schema schema,
      PartitionSpec spec,
      Map<String, String> properties,
      @Nullable String location) {
    Catalog open = connection.catalog(name, true).orElseThrow();
    createNamespace((SupportsNamespaces) open, identifier(name).namespace());
    NewTableRequest request = new NewTableRequest(settings, name);
    Catalog.TableBuilder table =
        open.buildTable(identifier(name), request.schema(schema))
            .withPartitionSpec(spec)
            .withProperties(request.properties(properties))
            .withLocation(request.location(location, (SupportsNamespaces) open));
    BaseTable created;
    try {
      created = (BaseTable) table.create();
    } catch (RuntimeException e) {
      if (namespaces.remove(identifier(name).namespace())
          && e instanceof NoSuchNamespaceException) {
        createNamespace((SupportsNamespaces) open, identifier(name).namespace());
        return (BaseTable) table.create();
      }
      return loadPlain(name).orElseThrow(() -> e);
    }
    String version = Integer.toString(created.operations().current().formatVersion());
    if (!version.equals(properties.getOrDefault(TableProperties.FORMAT_VERSION, version))) {
      // Otherwise the next attempt would take it for a table that someone made in that format.
      drop(name);
      throw LakeCodes.IGNORED.error(
          settings.service(), name, "its format version", "set sink.formatVersion to " + version);
    }
    return created;
  }

  /**
   * Renames a table in one step, and returns it. Returns empty if the catalog cannot do that, or
   * does not allow it.
   *
   * <p>Glue cannot. Its rename creates one table and then drops the other, so a crash could leave
   * two tables that delete each other's files.
   */
  public Optional<BaseTable> rename(TableName from, TableName to) {
    if (settings.service() == CatalogService.GLUE || settings.ruleBrokenBy(to).isPresent()) {
      return Optional.empty();
    }
    Catalog open = connection.catalog(from, true).orElseThrow();
    try {
      createNamespace((SupportsNamespaces) open, identifier(to).namespace());
      open.renameTable(identifier(from), identifier(to));
    } catch (RuntimeException e) {
      if (toCodedError(from, e).retryable() || e instanceof NotAuthorizedException) {
        throw e;
      }
      // The client repeats a request whose reply was lost, and the repetition is then refused.
      if (load(from).isPresent()) {
        LOG.debug("Renaming {} failed with {}", from, e.getClass().getName());
        return Optional.empty();
      }
    }
    return Optional.of(load(to).orElseThrow(() -> SinkCodes.MOVED.error(from)));
  }

  /** Drops a table with its files. It is not an error if the table is already gone. */
  public void drop(TableName name) {
    Optional<BaseTable> table = load(name);
    boolean managed = settings.service().managesFiles();
    // Some catalogs refuse to delete a table's files, and those that manage the files insist on it.
    if (table.isPresent()
        && connection.catalog(name, true).orElseThrow().dropTable(identifier(name), managed)
        && !managed) {
      CatalogUtil.dropTableData(table.get().io(), table.get().operations().current());
    }
  }

  public LakeSettings settings() {
    return settings;
  }

  @Override
  public void close() {
    grantedStorage.close();
    connection.close();
  }

  /** Gives a table of a REST catalog the operations and the storage that such a catalog needs. */
  private BaseTable adapt(TableName name, BaseTable table) {
    if (!settings.type().equals(LakeSettings.REST)) {
      return table;
    }
    Supplier<StorageGrant> renew =
        () ->
            read(
                name,
                () ->
                    loadPlain(name)
                        .flatMap(again -> StorageGrant.of(again.io()))
                        .orElseThrow(() -> SinkCodes.MOVED.error(name)));
    FileIO storage =
        StorageGrant.of(table.io())
            .<FileIO>map(
                grant -> new RenewingFileIO(grant, renew, grantedStorage, InstantSource.system()))
            .orElseGet(table::io);
    return new BaseTable(
        new ServiceTableOperations(table.operations(), name, settings.service(), storage),
        table.name(),
        report -> {});
  }

  private String metadataLocation(TableName name) {
    return read(
        name,
        () ->
            load(name)
                .map(table -> table.operations().current().metadataFileLocation())
                .orElse(""));
  }

  private void createNamespace(SupportsNamespaces open, Namespace namespace) {
    if (namespaces.contains(namespace)) {
      return;
    }
    try {
      if (!open.namespaceExists(namespace)) {
        open.createNamespace(namespace, new HashMap<>());
      }
    } catch (RuntimeException e) {
      if (!open.namespaceExists(namespace)) {
        throw e;
      }
    }
    namespaces.add(namespace);
  }

  private static TableIdentifier identifier(TableName name) {
    return TableIdentifier.of(Namespace.of(name.namespace()), name.name());
  }
}
