package io.urutau.plan;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The database to read.
 *
 * @param slotName the replication slot; present for Postgres only
 * @param publication a Postgres publication that an administrator made, which is never altered
 * @param serverId the MySQL replica id, an unsigned 32-bit number
 */
public record SourcePlan(
    String kind,
    DatabaseUri uri,
    @Nullable String slotName,
    @Nullable String publication,
    long serverId)
    implements Serializable {}
