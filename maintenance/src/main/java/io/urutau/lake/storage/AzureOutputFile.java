package io.urutau.lake.storage;

import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.models.ParallelTransferOptions;
import com.azure.storage.blob.options.BlockBlobOutputStreamOptions;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** Writes a blob in blocks, so that only a few of them are in memory at a time. */
record AzureOutputFile(InputFile toInputFile, BlobClient blob) implements OutputFile {
  private static final long BLOCK_BYTES = 4 << 20;

  @Override
  public String location() {
    return toInputFile.location();
  }

  @Override
  public PositionOutputStream create() {
    if (blob.exists()) {
      throw new AlreadyExistsException("%s already exists", location());
    }
    return createOrOverwrite();
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    ParallelTransferOptions blocks =
        new ParallelTransferOptions()
            .setBlockSizeLong(BLOCK_BYTES)
            .setMaxSingleUploadSizeLong(BLOCK_BYTES)
            .setMaxConcurrency(2);
    BlockBlobOutputStreamOptions options =
        new BlockBlobOutputStreamOptions().setParallelTransferOptions(blocks);
    return new Upload(blob.getBlockBlobClient().getBlobOutputStream(options));
  }

  private static final class Upload extends PositionOutputStream {
    private final OutputStream out;
    private long position;

    Upload(OutputStream blob) {
      out = new BufferedOutputStream(blob);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      out.write(value);
      position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
      position += length;
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
