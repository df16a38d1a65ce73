package io.urutau.source.postgres.log;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.urutau.concurrent.RetryPolicies;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;

/** Starts to stream the pipeline's replication slot, after disconnecting any older run from it. */
final class SlotTakeover {
  private static final int ATTEMPTS = 3;

  private SlotTakeover() {}

  /** Fails if the slot no longer has every transaction after {@code from}. */
  static ReplicationStream startStreaming(
      PostgresSession catalog,
      PostgresSession replication,
      ReplicationSlot slot,
      String publication,
      Lsn from) {
    slot.checkKeeps(catalog, from);
    RetryPolicy<ReplicationStream> whileInUse =
        RetryPolicies.<ReplicationStream>on(ReplicationCodes.SLOT_IN_USE, ATTEMPTS)
            // On an interrupted thread, Failsafe would replace the coded error with one of its own.
            .abortIf((stream, failure) -> Thread.currentThread().isInterrupted())
            .build();
    ReplicationStream started =
        Failsafe.with(whileInUse)
            .get(
                () -> {
                  slot.evictReader(catalog);
                  return new ReplicationStream(
                      replication, catalog, slot.name(), publication, from);
                });
    // Check again now that we hold the slot. If it has passed the requested position, the server
    // silently starts later.
    slot.checkKeeps(catalog, from);
    return started;
  }
}
