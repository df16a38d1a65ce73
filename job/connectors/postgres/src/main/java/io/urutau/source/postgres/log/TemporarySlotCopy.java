package io.urutau.source.postgres.log;

import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.UUID;

/**
 * A copy of the pipeline's slot, for a reader beside the main one. The server drops it when its
 * connection ends. Its reader never reports a flush position, so the server cannot count that
 * reader as a synchronous standby.
 *
 * @param start the position after which it is read
 */
record TemporarySlotCopy(ReplicationSlot slot, Lsn start) {
  /** Fails if a catch-up would miss changes after {@code from}. An observer just starts later. */
  static TemporarySlotCopy create(
      PostgresSession replication, ReplicationSlot original, SlotUse use, Lsn from) {
    String name =
        (use == SlotUse.VERIFY ? "urutau_verify_" : "urutau_catch_up_")
            + UUID.randomUUID().toString().replace("-", "");
    Lsn confirmed =
        Lsn.parse(
            replication.text(
                "SELECT lsn::text FROM pg_copy_logical_replication_slot(?::name, ?::name, true)",
                original.name(),
                name));
    if (use == SlotUse.CATCH_UP && !from.covers(confirmed)) {
      throw ReplicationCodes.SLOT_PASSED_TABLE.error(original.name(), confirmed, from);
    }
    return new TemporarySlotCopy(new ReplicationSlot(name), (Lsn) from.latest(confirmed));
  }
}
