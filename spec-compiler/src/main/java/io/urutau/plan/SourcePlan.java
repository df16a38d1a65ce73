package io.urutau.plan;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The database or the brokers to read.
 *
 * @param uri for Kafka, that of its first broker
 * @param slotName the replication slot; present only where the log of Postgres is read
 * @param publication a Postgres publication that an administrator made, which is never altered
 * @param serverId the MySQL replica id, an unsigned 32-bit number
 * @param snapshotUri another account, or a replica, for copying
 * @param tunnel through which Postgres is reached
 * @param maxThreads the most chunks that are read at once, or 0 for no limit of the source's own
 * @param maxReconnectAttempts in a row, or 0 to wait out any outage
 */
public record SourcePlan(
    String kind,
    DatabaseUri uri,
    @Nullable String slotName,
    @Nullable String publication,
    long serverId,
    @Nullable DatabaseUri snapshotUri,
    ReplicaIdentityMode replicaIdentity,
    @Nullable SshTunnel tunnel,
    int maxThreads,
    long maxReconnectAttempts,
    @Nullable KafkaPlan kafka)
    implements Serializable {

  /** When a Postgres table gets {@code REPLICA IDENTITY FULL}. */
  public enum ReplicaIdentityMode {
    AUTO,
    FULL,
    KEEP
  }

  /** A source with default settings otherwise. */
  public SourcePlan(
      String kind,
      DatabaseUri uri,
      @Nullable String slotName,
      @Nullable String publication,
      long serverId) {
    this(
        kind,
        uri,
        slotName,
        publication,
        serverId,
        null,
        ReplicaIdentityMode.AUTO,
        null,
        0,
        0,
        null);
  }

  public SourcePlan withServerId(long id) {
    return new SourcePlan(
        kind,
        uri,
        slotName,
        publication,
        id,
        snapshotUri,
        replicaIdentity,
        tunnel,
        maxThreads,
        maxReconnectAttempts,
        kafka);
  }

  /** Where it is. Safe to print. */
  public String location() {
    return kafka == null ? uri.toString() : String.join(",", kafka.brokers());
  }
}
