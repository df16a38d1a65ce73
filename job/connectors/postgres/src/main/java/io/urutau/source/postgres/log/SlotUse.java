package io.urutau.source.postgres.log;

/** What a {@link SlotReader} is opened for. */
public enum SlotUse {
  /** The pipeline's main reader. It streams the slot itself, and confirms positions to it. */
  MAIN,
  /** Reads whole rows for tables that are behind, from a temporary copy of the slot. */
  CATCH_UP,
  /** Reads only keys for {@code urutau verify}, from a temporary copy of the slot. */
  VERIFY
}
