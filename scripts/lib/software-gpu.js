// Mesa's lavapipe, which runs WebGPU's shaders on the CPU for Dawn. Debian's is too old for it.
import { delimiter, join } from 'node:path';
import { install } from './conda.js';
import { cacheFolder } from './paths.js';

const lavapipe = { prefix: join(cacheFolder, 'lavapipe'), packages: ['mesa-lavapipe=26', 'libvulkan-loader'] };

/** Environment variables under which the package `webgpu` finds lavapipe and no other adapter. Installs it if need be. */
export async function softwareGpu() {
  await install(lavapipe);
  const machine = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
  return {
    ...process.env,
    LD_LIBRARY_PATH: [join(lavapipe.prefix, 'lib'), process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
    VK_ICD_FILENAMES: join(lavapipe.prefix, `share/vulkan/icd.d/lvp_icd.${machine}.json`),
  };
}
