package io.urutau.source.postgres.copy;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.UrutauException;
import io.urutau.row.Row;
import io.urutau.row.RowLimit;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.OversizedRowCheck;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.CatalogJsonReader;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.FilterSqlWriter;
import io.urutau.source.postgres.catalog.PostgresColumnDefinition;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.TableDefinitionEvolver;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.postgresql.core.Oid;

/**
 * Reads chunks of a table with COPY, over one connection. Each chunk is read in a new snapshot,
 * unless {@link #importSnapshot} has fixed one for all of them.
 */
public final class PageRangeReader implements ChunkReader {
  private static final String BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

  /**
   * Whether the tables still have the files that they had in the snapshot. {@code
   * pg_relation_filenode} gives the current file, and {@code pg_class} the snapshot's.
   */
  private static final String SAME_FILES =
      """
      SELECT coalesce(bool_and(pg_relation_filenode(oid) IS NOT DISTINCT FROM relfilenode), true)
      FROM pg_class WHERE oid = ANY (?::int8[]::oid[])
      """;

  private static final String LEAVES_NOW =
      "SELECT count(*) FROM pg_partition_tree(?::int8::oid) WHERE isleaf";

  private static final String AMBIGUOUS_VALUE =
      """
      SELECT value FROM (SELECT %s::text COLLATE "C" %s OFFSET 0) AS keys (value)
      WHERE convert_from(convert_to(value, 'UTF8'), 'UTF8') <> value LIMIT 1
      """;

  /** Only an idle reader's session can be used again. A read that fails leaves the reader busy. */
  private enum ReaderState {
    IDLE,
    BUSY,
    CLOSED
  }

  private final AtomicReference<ReaderState> state = new AtomicReference<>(ReaderState.IDLE);
  private final PostgresConnectionFactory server;
  private final PostgresSession session;
  private final CatalogTableReader tables;
  private boolean hasImportedSnapshot;

  public PageRangeReader(PostgresConnectionFactory server, String publication) {
    this.server = server;
    session = server.chunkSessions().take();
    tables = new CatalogTableReader(session, publication);
  }

  public ChunkPlan plan(SourceTable table, ChunkSizing sizing) {
    ChunkPlan plan = PageRanges.plan(session, beginRead(table), sizing);
    endRead();
    return plan;
  }

  @Override
  public void read(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows) {
    CatalogTable live = beginRead(table);
    String bounds = "true";
    if (!plan.hasNoBounds()) {
      PageRanges pages =
          CatalogJsonReader.readStored(plan.bounds(), PageRanges.class, "copy plan", table.name());
      if (!pages.stillMatch(live)) {
        throw outdated(table, "it was rewritten or truncated, which moves its rows");
      }
      bounds = pages.condition(chunk, plan.chunks());
    }
    PostgresTableDefinition definition = PostgresTableDefinition.of(table);
    String columns =
        definition.replicated().stream()
            .map(field -> quote(field.name()))
            .collect(Collectors.joining(", "));
    CopyTextParser lines = new CopyTextParser(definition.decoders());
    String from =
        " FROM %s WHERE %s AND %s"
            .formatted(
                quote(table.name()), bounds, new FilterSqlWriter(live).of(definition.selection()));
    if (session.holdsAmbiguousText()) {
      definition.textKey().forEach(field -> checkKey(table, field, from));
    }
    try {
      session.copy("SELECT " + columns + from, line -> rows.accept(lines.decode(line)));
    } catch (RuntimeException | OutOfMemoryError e) {
      session.abort();
      if (RowLimit.noteOutOfMemory(e)) {
        checkLargestRow(table, from);
      }
      throw e;
    }
    endRead();
  }

  @Override
  public void close() {
    ReaderState last = state.getAndSet(ReaderState.CLOSED);
    if (last == ReaderState.IDLE) {
      server.chunkSessions().giveBack(session);
    } else if (last == ReaderState.BUSY) {
      session.abort();
    }
  }

  /**
   * Switches to an exported snapshot for all further reads, and locks the table against DDL.
   *
   * @return false if DDL that snapshots do not isolate, such as a rewrite, ran between the export
   *     and the lock
   */
  boolean importSnapshot(SourceTable table, String snapshot, Duration timeout) {
    becomeBusy();
    session.setLockTimeout(timeout);
    beginAndLock(BEGIN + "; SET TRANSACTION SNAPSHOT '" + snapshot + "'", table);
    session.setLockTimeout(PostgresConnectionFactory.COPY_LOCK_TIMEOUT);
    hasImportedSnapshot = true;
    CatalogTable then = beginRead(table);
    Optional<String> added =
        TableDefinitionEvolver.addedColumn(PostgresTableDefinition.of(table), then);
    if (added.isPresent()) {
      throw outdated(table, "column " + added.get() + " was added");
    }
    long[] leaves = then.leaves().stream().mapToLong(CatalogTable.PartitionMember::oid).toArray();
    return session.test(SAME_FILES, (Object) leaves)
        && (!then.partitioned()
            || Integer.parseInt(session.text(LEAVES_NOW, then.oid())) == leaves.length);
  }

  /**
   * Begins a read, and fails if the table no longer matches its definition. The table is locked
   * before the snapshot is taken, so that no rewrite can follow the snapshot.
   */
  private CatalogTable beginRead(SourceTable table) {
    PostgresTableDefinition definition = PostgresTableDefinition.of(table);
    definition.checkNames(table.name());
    if (!hasImportedSnapshot) {
      becomeBusy();
      beginAndLock(BEGIN, table);
    }
    CatalogTable live =
        tables.byOid(definition.oid()).orElseThrow(() -> outdated(table, "it was dropped"));
    Optional<String> change = TableDefinitionEvolver.difference(table.name(), definition, live);
    if (change.isPresent()) {
      throw outdated(table, change.get());
    }
    return live;
  }

  /**
   * Fails if a key could collide with another after conversion to Unicode. Where two stored keys
   * give the same Unicode text, only the one that this text converts back to is accepted.
   */
  private void checkKey(SourceTable table, PostgresColumnDefinition field, String from) {
    String ambiguous =
        session.describe(
            AMBIGUOUS_VALUE.formatted(quote(field.name()), from),
            result -> result.next() ? result.getString(1) : "");
    if (!ambiguous.isEmpty()) {
      endRead();
      throw PostgresTableCodes.AMBIGUOUS_KEY.error(table.name(), field.name(), ambiguous);
    }
  }

  /**
   * After the heap ran out, asks the server for the largest row, and fails with its key if it is
   * too large. A row that could not even be received cannot be identified otherwise.
   */
  private void checkLargestRow(SourceTable table, String from) {
    String size =
        PostgresTableDefinition.of(table).replicated().stream()
            .filter(field -> !field.rowType().heldAsLong())
            .map(field -> quote(field.name()) + (field.base() == Oid.BYTEA ? "" : "::text"))
            .map(" + coalesce(octet_length(%s), 0)"::formatted)
            .collect(Collectors.joining());
    String keyText =
        table.schema().keyColumns().stream()
            .map(column -> ", " + quote(column.name()))
            .collect(Collectors.joining());
    try (PostgresSession probe = server.open()) {
      probe.setLockTimeout(PostgresConnectionFactory.COPY_LOCK_TIMEOUT);
      probe
          .describe(
              "SELECT 0::int8" + size + keyText + from + " ORDER BY 1 DESC LIMIT 1",
              result -> OversizedRowCheck.refusal(table, result))
          .ifPresent(
              refusal -> {
                throw refusal;
              });
    }
  }

  private void becomeBusy() {
    if (state.compareAndExchange(ReaderState.IDLE, ReaderState.BUSY) == ReaderState.CLOSED) {
      throw PostgresCodes.UNREACHABLE.error(server.uri(), "the copy's connection was closed");
    }
  }

  private void beginAndLock(String begin, SourceTable table) {
    try {
      session.execute(begin + "; LOCK TABLE " + quote(table.name()) + " IN ACCESS SHARE MODE");
    } catch (UrutauException e) {
      throw e.is(PostgresCodes.VANISHED) ? outdated(table, "it was dropped or renamed") : e;
    }
  }

  private void endRead() {
    if (!hasImportedSnapshot) {
      session.execute("ROLLBACK");
      state.compareAndSet(ReaderState.BUSY, ReaderState.IDLE);
    }
  }

  private UrutauException outdated(SourceTable table, String reason) {
    endRead();
    return SourceCodes.COPY_OUTDATED.error(table.name(), reason);
  }
}
