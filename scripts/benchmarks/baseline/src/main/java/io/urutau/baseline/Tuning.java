package io.urutau.baseline;

import java.util.Properties;

/** Where the sources depart from Flink CDC's defaults, with which a copy takes far longer. */
final class Tuning {
  static final int CHUNK_ROWS = 100_000;

  private Tuning() {}

  static Properties debezium() {
    Properties properties = new Properties();
    properties.setProperty("poll.interval.ms", "10");
    properties.setProperty("tombstones.on.delete", "false");
    return properties;
  }
}
