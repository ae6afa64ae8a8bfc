import { join } from 'node:path';
import { buildPackage, wasmFolder } from '../../scripts/lib/build.js';
import { main, run, setupOutput } from '../../scripts/lib/commands.js';
import { wasmToolchain } from '../../scripts/lib/toolchain.js';

// Runs gemm.cpp with each engine's kernels, on the toolchain's Node.js, which is new enough for both.
await main(async () => {
  await buildPackage();
  const env = await wasmToolchain();
  for (const program of ['gemm-bench-relaxed', 'gemm-bench-simd']) {
    run('ninja', ['--quiet', program], { env, cwd: wasmFolder, stdio: setupOutput });
    run('node', [join(wasmFolder, `${program}.cjs`)], { env });
  }
});
