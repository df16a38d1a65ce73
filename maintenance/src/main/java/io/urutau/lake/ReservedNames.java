package io.urutau.lake;

/**
 * The names of the properties, snapshot summary entries, branches and tag that Urutau stores in an
 * Iceberg table.
 */
public final class ReservedNames {
  /** Table property and snapshot summary entry: the source position, in the form that users see. */
  public static final String POSITION = "cdc.position";

  /**
   * Table property: the state of the copy, which is {@code not_started}, {@code in_progress} or
   * {@code complete}.
   */
  public static final String COPY_STATE = "cdc.snapshot.state";

  /** Table property: everything that a pipeline needs to resume the table. */
  public static final String STATE = "urutau.state";

  /** Table property: the snapshots and field ids that {@link #STATE} describes. */
  public static final String ANCHOR = "urutau.anchor";

  /**
   * The prefix of numbered table properties, each of which holds one spec's settings for the table.
   */
  public static final String DECLARATION = "urutau.declaration.";

  /** Table property: present if Urutau created the table. */
  public static final String CREATED = "urutau.created";

  /** Table property: the time at which the source table was found to be gone. */
  public static final String SOURCE_DROPPED = "urutau.source-dropped";

  /** Table property: the time at which the table's maintenance was suspended. */
  public static final String SUSPENDED = "urutau.maintenance.suspended";

  /**
   * Snapshot summary entry: present if the snapshot publishes a copy. The files that it adds also
   * belong to earlier snapshots, on the copy's branches.
   */
  public static final String PUBLISHES = "urutau.publishes";

  /** Table property of a pipeline's own table: the pipeline record. */
  public static final String RECORD = "urutau.record";

  /** Branch of a pipeline's own table: the list of tables that a large pipeline record names. */
  public static final String TABLE_LIST_BRANCH = "urutau_tables";

  /** Branch: the chunks of a copy in progress. */
  public static final String CHUNK_BRANCH = "urutau_copy";

  /** Branch: the rows that the source's log changed during a copy. */
  public static final String LOG_BRANCH = "urutau_copy_log";

  /** Branch: the keys that the source's log changed during a copy. */
  public static final String KEY_BRANCH = "urutau_copy_keys";

  /**
   * Tag: the snapshot that last changed the stored state. A REST catalog checks no properties, only
   * the branches and tags that a commit moves. Every change of state moves this tag, so two such
   * changes always conflict.
   */
  public static final String FENCE_TAG = "urutau_fence";

  private ReservedNames() {}
}
