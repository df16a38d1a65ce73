package io.urutau.source.postgres.copy;

import io.urutau.event.UrutauException;
import io.urutau.journal.Log;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ExactCopy;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Server;
import io.urutau.source.postgres.session.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Freezes tables at the snapshot of a temporary slot, whose place in the log is known exactly.
 *
 * @param rows the same server, under the account that reads the rows
 */
public record FrozenCopies(Server server, Server rows, String publication) {
  private static final Log LOG = Log.of(FrozenCopies.class);

  private record Export(String position, String snapshot) {}

  /**
   * Empty if open transactions or DDL were in the way for longer than {@code patience}, or no slot
   * is spare.
   */
  public Optional<ExactCopy> open(SourceTable table, ChunkSizing sizing, Duration patience) {
    List<PageReader> readers = new ArrayList<>();
    boolean handedOver = false;
    try (Session exporter = server.openForReplication()) {
      String slot = "urutau_copy_" + UUID.randomUUID().toString().replace("-", "");
      Optional<Export> export = export(exporter, slot, patience);
      if (export.isEmpty() || !addReader(readers, table, export.get(), patience)) {
        return Optional.empty();
      }
      ChunkPlan plan = readers.get(0).plan(table, sizing);
      while (readers.size() < Math.min(sizing.parallelism(), plan.chunks())) {
        if (!addReader(readers, table, export.get(), patience)) {
          return Optional.empty();
        }
      }
      // Disconnecting drops it too, but perhaps not before the next table needs its place.
      exporter.execute("DROP_REPLICATION_SLOT " + slot);
      Lsn position = exporter.here(export.get().position());
      handedOver = true;
      return Optional.of(new ExactCopy(position, plan, List.<ChunkReader>copyOf(readers)));
    } catch (UrutauException e) {
      if (e.is(PostgresCodes.NO_FREE_SLOT) || lacksSender(e)) {
        LOG.event(PostgresCodes.NO_SPARE_SLOT.event(table.name()));
        return Optional.empty();
      }
      if (e.is(PostgresCodes.LOCKED)) {
        return Optional.empty();
      }
      throw e;
    } finally {
      if (!handedOver) {
        readers.forEach(PageReader::close);
      }
    }
  }

  private static boolean lacksSender(UrutauException failure) {
    return failure.is(PostgresCodes.BUSY)
        && String.valueOf(failure.getMessage()).contains("max_wal_senders");
  }

  private boolean addReader(
      List<PageReader> readers, SourceTable table, Export export, Duration patience) {
    PageReader reader = new PageReader(rows, publication);
    readers.add(reader);
    return reader.freeze(table, export.snapshot(), patience);
  }

  /** The server waits for one transaction after another, so a limit on each lock is not enough. */
  private static Optional<Export> export(Session exporter, String slot, Duration patience) {
    exporter.waitAtMost(patience);
    CompletableFuture<Boolean> inTime =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS);
    CompletableFuture<Void> watchdog =
        inTime.thenAcceptAsync(
            done -> {
              if (!done) {
                exporter.cancel();
              }
            });
    try {
      List<Export> exports =
          exporter.query(
              "CREATE_REPLICATION_SLOT " + slot + " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT",
              row -> new Export(row.getString(2), row.getString(3)));
      return inTime.complete(true) ? Optional.of(exports.get(0)) : Optional.empty();
    } catch (UrutauException e) {
      if (inTime.complete(true) || !e.is(PostgresCodes.BUSY)) {
        throw e;
      }
      return Optional.empty();
    } finally {
      watchdog.cancel(false);
    }
  }
}
