package io.urutau.sink.iceberg;

import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SerializationUtil;

/**
 * Finished files, on their way from a writer to the committer of the same run.
 *
 * @param table the UUID of the table that they were written for
 * @param spec their partitioning, which the commit may be the first to add to the table
 */
record Prepared(String table, String spec, List<DataFile> files) implements Serializable {

  static byte[] encode(String table, PartitionSpec spec, List<DataFile> files) {
    return files.isEmpty()
        ? new byte[0]
        : SerializationUtil.serializeToBytes(new Prepared(table, spec.toString(), files));
  }

  /** The files, if the table is still the one that the writer saw. */
  static List<DataFile> decode(byte[] bytes, TableName name, TableMetadata metadata) {
    if (bytes.length == 0) {
      return List.of();
    }
    Prepared prepared = SerializationUtil.deserializeFromBytes(bytes);
    PartitionSpec spec = metadata.spec(prepared.files.get(0).specId());
    if (!prepared.table.equals(metadata.uuid()) || !prepared.spec.equals(String.valueOf(spec))) {
      throw SinkCodes.MOVED.error(name);
    }
    return prepared.files;
  }
}
