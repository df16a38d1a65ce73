package io.urutau.lake;

/**
 * The names of the properties, snapshot summary entries and tags that Urutau stores in an Iceberg
 * table.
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
   * The prefix of table properties that name the files in which thinned snapshots are listed. The
   * rest of the name is the sequence number of the snapshot that they followed.
   */
  public static final String THINNED = "urutau.thinned.";

  /**
   * Snapshot summary entry: present if the snapshot publishes a copy. The files that it adds were
   * staged by earlier snapshots.
   */
  public static final String PUBLISHES = "urutau.publishes";

  /** The prefix of snapshot summary entries that name the manifest lists of a copy in progress. */
  public static final String STAGED = "urutau.staged.";

  /** Snapshot summary entry: the id of an earlier snapshot that has the same rows. */
  public static final String SAME_ROWS = "urutau.same-rows-as";

  /** Table property of a pipeline's own table: the pipeline record. */
  public static final String RECORD = "urutau.record";

  /**
   * Tag: present only while a thinned history keeps a snapshot that added files. It makes other
   * tools check which files are still in use before they delete any.
   */
  public static final String HISTORY_TAG = "urutau_history";

  /** Tag: release 0.1.0 moved it with each commit. */
  public static final String FENCE_TAG = "urutau_fence";

  private ReservedNames() {}
}
