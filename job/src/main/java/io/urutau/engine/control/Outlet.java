package io.urutau.engine.control;

import io.urutau.engine.watch.Recent;
import io.urutau.engine.watch.View;

/** A way out for what is known of a run. Nothing in it may block the thread that feeds it. */
public interface Outlet extends AutoCloseable {
  /** Called before the run claims its pipeline. It may block, and a failure stops the run. */
  void open();

  void accept(Recent.Numbered entry);

  /** Called once a second. */
  default void accept(View view) {}

  /** Never throws. */
  @Override
  void close();
}
